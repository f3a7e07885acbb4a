// Lists the visible, enabled controls of the page, or of its dialog if one is open, in document order.
// Each element gets a `data-control` attribute that equals the `id` of its entry.
() => {
  const SELECTORS = {
    download: "[data-testid=stDownloadButton] button",
    submit: "[data-testid=stFormSubmitButton] button",
    button: `[data-testid=stButton] button, [data-testid=stPopoverButton], [data-testid=stPageLink] a,
      [data-testid=stHtml] button`,
    tab: "[role=tab]",
    radio: "[data-testid=stButtonGroup] button, [data-testid=stRadio] input",
    checkbox: "[data-testid=stCheckbox] input",
    expander: "summary",
    selectbox: "[data-testid=stSelectbox] input",
    multiselect: "[data-testid=stMultiSelect] input",
    slider: "input[type=range]",
    number: "[data-testid=stNumberInputField]",
    grid: "[data-testid=stDataFrame]",
  };
  const getText = (element) =>
    (element?.querySelector("[data-testid=stMarkdownContainer]") ?? element)?.textContent.trim() ?? "";
  const getLabel = (kind, element) => {
    const widget = element.closest(".stElementContainer");
    if (kind === "radio") {
      return `${element.closest("[aria-label]").ariaLabel}: ${getText(element.closest("label") ?? element)}`;
    }
    if (kind === "grid") return [...element.querySelectorAll("th")].map(getText).join(",").slice(0, 60);
    if (kind === "download") return `${getText(element)} ${widget.className.match(/st-key-(\S+)/)?.[1] ?? ""}`;
    if (["button", "submit", "tab", "expander"].includes(kind)) return getText(element);
    return getText(widget.querySelector("[data-testid=stWidgetLabel]"));
  };
  const isSelected = (element) =>
    element.checked === true ||
    element.ariaChecked === "true" ||
    element.ariaSelected === "true" ||
    (element.tagName === "SUMMARY" && element.parentElement.open);
  const hasOpenButtons = (grid) => grid.querySelector("[data-testid=glide-cell-0-0]")?.textContent === "Open";

  document.querySelectorAll("[data-control]").forEach((element) => element.removeAttribute("data-control"));
  const root = document.querySelector("[data-testid=stDialog] [role=dialog], [role=dialog][data-testid=stDialog]");
  const counts = {};
  const controls = [];
  for (const element of (root ?? document).querySelectorAll(Object.values(SELECTORS).join(","))) {
    const kind = Object.keys(SELECTORS).find((name) => element.matches(SELECTORS[name]));
    const closedSection = (kind === "expander" ? element.parentElement.parentElement : element).closest(
      "details:not([open])",
    );
    if (element.disabled || closedSection || !element.checkVisibility()) continue;
    if (kind === "grid" && !hasOpenButtons(element)) continue;
    // Figures in a label change with the settings, and must not make a control look new.
    const label = getLabel(kind, element);
    const name = `${kind} ${kind === "radio" ? label : label.replace(/\d[\d,.]*/g, "0")}`;
    counts[name] = (counts[name] ?? 0) + 1;
    element.dataset.control = counts[name] > 1 ? `${name} #${counts[name]}` : name;
    controls.push({ id: element.dataset.control, kind, is_selected: isSelected(element) });
  }
  return controls;
}
