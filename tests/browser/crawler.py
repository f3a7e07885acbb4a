"""Activate every control of a page, including those that other controls reveal, and collect the exceptions.

Controls are taken newest first, and from the bottom of the page up. So a view's content is finished before the
switch above it changes the view, and results are finished before the settings above them start a new fit.

To bound the cost, like controls are sampled:
- a multiselect, and a selectbox of more than `MAX_OPTIONS` options (columns, questions), get only their last option;
- so does an optional selectbox of more than `MAX_OPTIONAL_OPTIONS` (answers, groups, deciles);
- a selectbox option that was tried on one page is not tried again on another;
- of the number fields that appear together, `MAX_NUMBER_FIELDS` are changed;
- a grid has the Open button of its first row clicked;
- work that has a Stop button is stopped after `STOP_AFTER_SECONDS`.

The server builds every chart, but the browser draws none: that would cost more than all else, and other tests do it.
"""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.steps import PATIENCE_MS, click_cell, settle

MAX_OPTIONS = 7
MAX_OPTIONAL_OPTIONS = 2
MAX_NUMBER_FIELDS = 1
STOP_AFTER_SECONDS = 1
# One attempt at a control, which a rerun may have replaced. Attempts are repeated for `PATIENCE_MS`.
ATTEMPT_TIMEOUT_MS = 5_000
LIST_CONTROLS = Path(__file__).with_name("controls.js").read_text()
EMPTY_COMPONENT = "export default () => null;"
NO_ANIMATION = "*, ::before, ::after { animation: none !important; transition: none !important }"
SWITCH_KINDS = ("tab", "radio", "expander")


@dataclass(frozen=True, kw_only=True)
class Action:
    control_id: str
    kind: str
    # The tabs, radio options and expanders that were selected when the control was first seen.
    context: tuple[str, ...]
    # The button or grid whose click revealed the control, as in a dialog.
    opener: Action | None = None
    # For the kind "option": the text to choose, or "" to clear the selectbox.
    option: str | None = None
    # If given, the action is needed only while one of these controls is hidden.
    restored_ids: frozenset[str] | None = None


def _locate_clear_button(selectbox):
    return selectbox.locator("..").locator("button[aria-label^=Clear]")


class Crawler:
    def __init__(self, page, log_path):
        """Create it before `page` connects. `log_path` holds the server's output."""
        self.page = page
        self.activated = []
        self.unreachable = []
        self.errors = []
        self._log_path = log_path
        self._log_length = len(log_path.read_text())
        self._tried_options = set()
        self._step = "loading"
        page.route(
            "**/PlotlyChart.*.js", lambda route: route.fulfill(body=EMPTY_COMPONENT, content_type="text/javascript")
        )
        page.on("websocket", lambda socket: socket.on("framereceived", self._check_frame))
        page.on("pageerror", lambda error: self.errors.append(f"{self._step}: in the browser, {error.message}"))

    def crawl_page(self, title, skipped_ids=()):
        """Activate the controls of the page that the navigation link `title` opens, and return their ids."""
        self._step = title
        self.page.add_style_tag(content=NO_ANIMATION)
        self._open_page(title)
        seen_ids = set(skipped_ids)
        pending = []
        action = None
        while True:
            opener = action if action and action.kind in ("button", "grid") else None
            pending += self._discover_actions(seen_ids, opener)
            if not pending:
                return seen_ids
            action = pending.pop()
            if action.restored_ids is not None and action.restored_ids <= self._list_controls().keys():
                continue
            self._step = f"{title} > {action.control_id}" + (f" = {action.option}" if action.option else "")
            if not self._reveal(action):
                self.unreachable.append(self._step)
                continue
            pending += self._perform(action)
            self._wait_for_run(may_stop=True)
            self.activated.append(self._step)
            self._check_log()
            if self._get_title() != self._page_title:
                self.activated.append(f"{self._step} opens {self._get_title()}")
                self._open_page(title)

    def _check_frame(self, frame):
        # With showErrorDetails = "none" an exception is still an exception element, but with a generic message.
        if ForwardMsg.FromString(frame).delta.new_element.WhichOneof("type") == "exception":
            self.errors.append(f"{self._step}: the page shows an exception")

    def _check_log(self):
        """Exceptions in a download's callable or on a background thread reach only the log."""
        log = self._log_path.read_text()
        new_text = log[self._log_length :]
        self._log_length = len(log)
        if '  File "' in new_text:
            self.errors.append(f"{self._step}: the server logged\n{new_text[-1500:]}")

    def _get_title(self):
        return "".join(self.page.locator("h1").all_inner_texts())

    def _open_page(self, title):
        self._close_dialog()
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.dispatch_event("click")
        self.page.locator("h1", has_text=title).wait_for()
        self._wait_for_run(may_stop=False)
        self._page_title = self._get_title()
        self._check_log()

    def _close_dialog(self):
        dialog = self.page.get_by_test_id("stDialog")
        if dialog.count():
            self.page.keyboard.press("Escape")
            dialog.wait_for(state="detached")

    def _wait_for_run(self, may_stop):
        start = time.monotonic()
        idle_poll_count = 0
        # A page switch or a polling page ends one run just before it starts the next, hence two idle polls.
        while may_stop and idle_poll_count < 2 and time.monotonic() - start < PATIENCE_MS / 1_000:
            self.page.wait_for_timeout(15)
            idle_poll_count = idle_poll_count + 1 if self.page.run == "ended" else 0
            if time.monotonic() - start > STOP_AFTER_SECONDS:
                stop_buttons = self.page.locator("[class*=st-key-stop-] button", has_text="Stop comparing")
                if stop_buttons.evaluate_all("buttons => buttons.map(button => button.click()).length"):
                    break
        settle(self.page)
        # Widgets are loaded lazily, behind a placeholder, and a grid fills its accessible table after it is drawn.
        self.page.wait_for_function("!document.querySelector('[data-testid=stSkeleton]')")
        self.page.wait_for_function(
            """[...document.querySelectorAll('[data-testid=stDataFrame]')]
            .every(grid => !grid.checkVisibility() || grid.querySelector('th'))"""
        )

    def _list_controls(self):
        return {control["id"]: control for control in self.page.evaluate(LIST_CONTROLS)}

    def _discover_actions(self, seen_ids, opener):
        controls = self._list_controls().values()
        switches = [control["id"] for control in controls if control["kind"] in SWITCH_KINDS and control["is_selected"]]
        new_controls = [control for control in controls if control["id"] not in seen_ids]
        seen_ids.update(control["id"] for control in new_controls)
        skipped_numbers = [control for control in new_controls if control["kind"] == "number"][MAX_NUMBER_FIELDS:]
        # First in the list is last to be performed, so a form is submitted with its fields changed.
        new_controls.sort(key=lambda control: control["kind"] != "submit")
        actions = []
        for control in new_controls:
            if control["id"] in switches or control in skipped_numbers:
                continue
            action = Action(control_id=control["id"], kind=control["kind"], context=tuple(switches), opener=opener)
            # The second click restores a checkbox, or closes an expander so that later runs draw less.
            actions += [action, action] if action.kind in ("checkbox", "expander") else [action]
        return actions

    def _reveal(self, action):
        """Restore the context of `action` until its control shows. Return whether it does."""
        if action.control_id in self._list_controls():
            return True
        self._close_dialog()
        for switch_id in action.context:
            controls = self._list_controls()
            if action.control_id in controls:
                return True
            if switch_id in controls and not controls[switch_id]["is_selected"]:
                self._perform(Action(control_id=switch_id, kind=controls[switch_id]["kind"], context=()))
                self._wait_for_run(may_stop=True)
        if action.opener and action.control_id not in self._list_controls():
            self._perform(action.opener)
            self._wait_for_run(may_stop=True)
        return action.control_id in self._list_controls()

    def _perform(self, action):
        """Perform `action`, and return the actions that follow from it."""
        deadline = time.monotonic() + PATIENCE_MS / 1_000
        while action.control_id in self._list_controls():
            assert time.monotonic() < deadline, f"{self._step} did not respond."
            with suppress(PlaywrightTimeoutError):
                return self._attempt(action)
        return []

    def _attempt(self, action):
        control = self.page.locator(f"[data-control={json.dumps(action.control_id, ensure_ascii=False)}]")
        request_count = self.page.request_count
        match action.kind:
            case "selectbox":
                return self._list_option_actions(action, control)
            case "option" | "multiselect":
                self._choose_option(control, action.option)
            case "slider":
                is_at_end = control.evaluate("slider => slider.value === slider.max", timeout=ATTEMPT_TIMEOUT_MS)
                control.press("Home" if is_at_end else "End", timeout=ATTEMPT_TIMEOUT_MS)
                self._wait_for_request(request_count)
            case "number":
                value = float(control.input_value(timeout=ATTEMPT_TIMEOUT_MS) or 0)
                step = float(control.get_attribute("step", timeout=ATTEMPT_TIMEOUT_MS))
                control.fill(f"{value + step:g}", timeout=ATTEMPT_TIMEOUT_MS)
                control.blur(timeout=ATTEMPT_TIMEOUT_MS)
                self._wait_for_frame()
            case "grid":
                click_cell(control, 35, 50)
                self._wait_for_request(request_count)
            case "download":
                self._download(control)
            case _:
                control.evaluate("element => element.click()", timeout=ATTEMPT_TIMEOUT_MS)
                self._wait_for_frame()
        return []

    def _wait_for_frame(self):
        self.page.evaluate("new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))")

    def _wait_for_request(self, request_count):
        """Sliders and grids pass on a change after a pause. A slider in a form passes on none, hence no assertion."""
        deadline = time.monotonic() + ATTEMPT_TIMEOUT_MS / 1_000
        while self.page.request_count == request_count and time.monotonic() < deadline:
            self.page.wait_for_timeout(20)

    def _download(self, control):
        downloads = []
        error_count = len(self.errors)
        self.page.once("download", lambda download: downloads.append(download))
        control.evaluate("element => element.click()", timeout=ATTEMPT_TIMEOUT_MS)
        deadline = time.monotonic() + PATIENCE_MS / 1_000
        while not downloads and len(self.errors) == error_count:
            assert time.monotonic() < deadline, f"{self._step} gave no file."
            self.page.wait_for_timeout(30)
            self._check_log()
        if downloads and not Path(downloads[0].path()).stat().st_size:
            self.errors.append(f"{self._step}: the file is empty")

    def _open_options(self, control):
        if control.get_attribute("aria-expanded", timeout=ATTEMPT_TIMEOUT_MS) != "true":
            # A list that is open while the page scrolls closes again.
            control.evaluate("input => input.scrollIntoView({block: 'center'})", timeout=ATTEMPT_TIMEOUT_MS)
            self._wait_for_frame()
            control.press("ArrowDown", timeout=ATTEMPT_TIMEOUT_MS)
        options = self.page.get_by_role("listbox").get_by_role("option")
        options.first.wait_for(timeout=ATTEMPT_TIMEOUT_MS)
        return options

    def _close_options(self, control):
        control.evaluate_all("inputs => inputs.forEach(input => input.blur())")

    def _list_option_actions(self, action, control):
        current = control.input_value(timeout=ATTEMPT_TIMEOUT_MS)
        all_options = self._open_options(control).all_inner_texts()
        self._close_options(control)
        options = [option for option in all_options if option != current]
        is_optional = not current or _locate_clear_button(control).count()
        if len(all_options) > (MAX_OPTIONAL_OPTIONS if is_optional else MAX_OPTIONS):
            options = options[-1:]
        options = [option for option in options if (action.control_id, option) not in self._tried_options]
        self._tried_options.update((action.control_id, option) for option in options)
        restore = replace(action, kind="option", option=current, restored_ids=frozenset(self._list_controls()))
        # Actions are taken from the end, so the original value is restored last.
        return [restore, *(replace(action, kind="option", option=option) for option in reversed(options))]

    def _choose_option(self, control, option):
        """Choose `option`, or clear the selectbox for "", or choose the last option on show for None."""
        if option == "":
            _locate_clear_button(control).evaluate_all("buttons => buttons.forEach(button => button.click())")
        else:
            self._open_options(control).evaluate_all(
                "(options, text) => options.findLast(option => text === null || option.innerText === text)?.click()",
                option,
            )
        self._wait_for_frame()
        self._close_options(control)
        self._wait_for_frame()
