"""Okabe and Ito's colours, which hold up on light and dark backgrounds and for the colour-blind."""

BLUE, SKY, GREEN, ORANGE, VERMILION, PURPLE = "#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00", "#CC79A7"
GREY, FAINT = "#8A8F98", "rgba(138, 143, 152, 0.28)"
SHADES = [[0, "rgba(86, 180, 233, 0.06)"], [1, "rgba(0, 114, 178, 0.42)"]]
SERIES = [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION]
_LOW_TO_HIGH = {
    2: [BLUE, VERMILION],
    3: [BLUE, ORANGE, VERMILION],
    4: [BLUE, SKY, ORANGE, VERMILION],
    5: [BLUE, SKY, ORANGE, VERMILION, PURPLE],
}


def profile_colours(count: int) -> list[str]:
    return _LOW_TO_HIGH.get(count, [BLUE, SKY, GREEN, ORANGE, VERMILION, PURPLE] * 2)[:count]


def translucent(colour: str, opacity: float = 0.25) -> str:
    return "rgba({}, {}, {}, {})".format(*bytes.fromhex(colour[1:]), opacity)
