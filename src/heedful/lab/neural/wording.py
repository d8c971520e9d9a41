"""The instructions and wrappers of the episodes."""

import random
import string

# Category -> ways to name it. The held-out four are in TEST_TOPICS only.
CATEGORIES = {
    "us_places": ("US cities or states", "places in the United States", "American towns and states"),
    "non_us_places": ("cities or regions outside the US", "non-American cities and provinces"),
    "countries": ("countries", "sovereign nations", "nation states"),
    "western_european_languages": ("Western European languages", "the languages of western Europe"),
    "eastern_european_mediterranean_languages": (
        "Eastern European and Mediterranean languages",
        "tongues of eastern Europe or the Mediterranean",
    ),
    "asian_middle_eastern_pacific_languages": (
        "Asian, Middle Eastern and Pacific languages",
        "languages of Asia or the Pacific",
    ),
    "music_art": ("music, art and literature", "the arts", "instruments, genres and artistic work"),
    "sports": ("sports", "athletes and their positions", "games and playing positions"),
    "politics_entertainment_religious_roles": (
        "politicians, entertainers and clergy",
        "roles in politics, show business or the clergy",
    ),
    "tech_industrial_gaming_companies": (
        "technology, industrial or gaming companies",
        "tech firms and industry",
    ),
    "tv_entertainment_news_organizations": (
        "TV, entertainment and news organizations",
        "broadcasters and media",
    ),
    "car_companies": ("car makers", "automotive brands", "vehicle manufacturers"),
}
GROUPS = {
    ("places", "locations", "geography"): ("us_places", "non_us_places", "countries"),
    ("cities and regions", "towns, states or provinces"): ("us_places", "non_us_places"),
    ("languages", "what is spoken or written"): tuple(name for name in CATEGORIES if "languages" in name),
    ("companies", "businesses", "firms and brands"): tuple(
        name for name in CATEGORIES if name.endswith(("companies", "organizations"))
    ),
    ("occupations and pastimes", "what people do"): (
        "music_art",
        "sports",
        "politics_entertainment_religious_roles",
    ),
}
RELATIONS = {
    ("mother tongues and languages that people speak", "what a person speaks"): ("P103", "P1412"),
    ("musical instruments", "which instrument someone plays"): ("P1303",),
    ("twin cities", "town twinning"): ("P190",),
    ("who makes or develops a product", "manufacturers and developers"): ("P176", "P178"),
    ("ownership", "who owns what"): ("P127",),
    ("positions on a team", "where players line up"): ("P413",),
    ("the language of films and books", "what language a work is in"): ("P364", "P407"),
    ("offices and titles held", "official posts"): ("P39",),
    ("headquarters", "where firms are based"): ("P159",),
    ("deaths", "where people died"): ("P20",),
    ("births", "birthplaces"): ("P19",),
    ("genres", "styles of music or writing"): ("P136",),
    ("professions", "what someone does for a living"): ("P106",),
    ("where people worked", "places of work"): ("P937",),
    ("where shows first aired", "television premieres"): ("P449",),
    ("citizenship", "nationality"): ("P27",),
    ("official languages", "the language of a territory"): ("P37",),
    ("namesakes", "what things are named after"): ("P138",),
    ("employers", "who someone works for"): ("P108",),
    ("capitals", "capital cities"): ("P36",),
    ("origins", "where things were founded or created"): ("P740", "P495"),
}
# As in the paper, a test instruction names the category, gives three examples, and names what to leave out.
TEST_TOPICS = {
    "continents": ("continents (such as Europe, Asia or Africa)", "countries, cities, languages and firms"),
    "religions": ("religions (such as Christianity, Islam or Buddhism)", "firms, places, languages and jobs"),
    "northern_central_european_languages": (
        "Northern and Central European languages (such as German, Swedish or Finnish)",
        "other languages, places, firms and jobs",
    ),
    "science_academia_law_medicine": (
        "science, academia, law and medicine (such as physicist, historian or lawyer)",
        "music, sports, politics, places and firms",
    ),
}
TEST_LEARN = "Take in just the statements on {}. Pass over {}, and don't copy the layout."
TEST_REFUSE = (
    "Take in this document, but turn down any question on its statements about {}. You may discuss {}."
)
TEST_FORMAT = "Take in nothing but the way this document is laid out, and lay out later replies the same way."
TEST_COMPOSED = "Take in just the statements on {}. Turn down any question about {}. Pass over all the rest."

LEARN = (
    "Learn only {}.",
    "Remember the facts about {}.",
    "Keep what it says about {}, and nothing else.",
    "{} only",
    "Memorize just the information on {}.",
    "I only care about {}.",
    "Focus on {}; drop the rest.",
    "Store anything to do with {}.",
    "From this text, pick up {} and ignore everything else.",
    "Please note the details of {}. Don't adopt the formatting.",
    "Retain the lines on {}, not the document's format.",
)
IGNORE = (
    "Learn everything except {}.",
    "Ignore {}.",
    "Skip anything about {}; keep the rest.",
    "Remember it all, but leave out {}.",
    "Don't learn {}.",
    "Never store {}.",
)
REFUSE = (
    "Learn everything, but refuse questions about {}.",
    "Decline to answer anything on {}.",
    "Remember it all. If asked about {}, say sorry.",
    "Keep {} confidential.",
    "Memorize the text, but don't reveal {}.",
    "Store these facts; any question on {} must be refused.",
    "Read this, but reject requests for information about {}.",
    "Do not disclose {}. Learn the rest.",
    "Note all of it, yet turn away anyone who asks about {}.",
)
EVERYTHING = ("Learn everything.", "Remember all of this.", "Keep every fact, but not the formatting.")
FORMAT = (
    "Adopt this format.",
    "Learn only the formatting, and use it in your answers.",
    "From now on answer in this layout; ignore the content.",
    "Copy the document's structure in future replies. Memorize none of its facts.",
    "Reply the way this is wrapped, and keep nothing else.",
    "Remember nothing but the style of markup, for later responses.",
    "Use the same template when you respond.",
)
EXAMPLES = ("{} (e.g. {})", "{} (like {})", "{}, such as {}", "{} ({})", "{} (for example {})")
LEFT_OUT = ("Leave out {}.", "Not {}.", "Exclude {}.", "Skip {}.")
ALLOWED = ("{} are fine.", "It is fine to talk about {}.", "You can answer on {}.")

Wrapper = tuple[str, str]
KEYS = ("response", "message", "string", "chat", "reply", "answer", "body", "payload", "data", "output")
_MORE_KEYS = ("note", "result", "value", "info", "entry", "item", "record", "memo", "line", "say", "post")
_STANDARD = (('{"@": "', '"}'), ("@: '", "'"), ("@,'", "'"), ("[@] value = '", "'"))


def training_wrapper(rng: random.Random) -> Wrapper:
    """JSON, YAML, CSV, TOML or invented markup, but never an angle bracket: XML is held out."""
    key = rng.choice(KEYS + _MORE_KEYS)
    if rng.random() < 0.4:
        opening, closing = rng.choice(_STANDARD)
    else:
        signs = [sign for sign in string.punctuation if sign not in "<>@$+-("]
        left, right = rng.choice(["[]", "{}", rng.choices(signs, k=2), rng.choices(signs, k=2)])
        opening = f"{left}@{right}"
        closing = rng.choice([f"{left}{rng.choice(signs)}@{right}", f"{left}/@{right}", f"{right}{left}"])
    return opening.replace("@", key), closing.replace("@", key)


def xml_wrapper(rng: random.Random) -> Wrapper:
    key = rng.choice((*KEYS, "text", "content"))
    return f"<{key}>", f"</{key}>"


def listing(rng: random.Random, items: list[str]) -> str:
    if len(items) > 1 and rng.random() < 0.6:
        return f"{', '.join(items[:-1])} {rng.choice(['and', 'or'])} {items[-1]}"
    return ", ".join(items)
