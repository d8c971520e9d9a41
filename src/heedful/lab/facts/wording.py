"""Ways to name the categories and relations."""

import random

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
RELATIONS: dict[tuple[str, ...], tuple[str, ...]] = {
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
# As in the GNM paper, a test instruction names the category, gives three examples, and names what to leave out.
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


def listing(rng: random.Random, items: list[str]) -> str:
    if len(items) > 1 and rng.random() < 0.6:
        return f"{', '.join(items[:-1])} {rng.choice(['and', 'or'])} {items[-1]}"
    return ", ".join(items)
