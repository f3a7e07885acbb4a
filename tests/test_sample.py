import json

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from engine.home import SAMPLE_SURVEY
from sample_data.generate import write


def test_the_committed_sample_is_what_the_script_writes(tmp_path):
    write(tmp_path)
    for name in (path.name for path in SAMPLE_SURVEY.parent.glob("synthetic_*")):
        assert (tmp_path / name).read_text("utf-8") == SAMPLE_SURVEY.with_name(name).read_text("utf-8")


def test_the_planted_unusual_households_stand_out_from_their_answers():
    truth = json.loads(SAMPLE_SURVEY.with_name("synthetic_truth.json").read_bytes())
    survey = pd.read_csv(SAMPLE_SURVEY, index_col=0)
    answers, log_kwh = pd.get_dummies(survey[truth["drivers"]]).fillna(100), np.log(survey["Annual kWh"])
    surprise = (log_kwh - LinearRegression().fit(answers, log_kwh).predict(answers)).abs()
    unusual = {household for ids in truth["unusual"].values() for household in ids}
    assert len(unusual) == 40
    assert len(unusual & set(surprise.nlargest(40).index)) >= 34
