FROM python:3.14-slim

ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    STREAMLIT_SERVER_HEADLESS=true

WORKDIR /build
COPY requirements.txt ./
RUN python -m pip install --only-binary :all: --no-binary minisom -r requirements.txt
COPY . ./
RUN python -m pip install --no-deps . \
    && useradd --create-home --uid 10001 wattlens

USER 10001
WORKDIR /home/wattlens
# These runs compile the numerical kernels into the user's cache, so that no visitor waits for that.
RUN wattlens select /build/sample_data/synthetic_survey.csv \
    && wattlens recommend /build/sample_data/synthetic_log.csv \
    && wattlens forecast /build/sample_data/synthetic_bills.csv \
    && wattlens fppri \
    && wattlens regressors --models m5p

EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=4)"]
# Inside the container only: `docker run -p 127.0.0.1:8501:8501` keeps it on the host's loopback.
CMD ["wattlens", "--host", "0.0.0.0"]
