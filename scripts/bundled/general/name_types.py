"""Says what the types of Few-NERD, MultiCoNER and OntoNotes mean in `general`'s terms."""

from typing import NamedTuple


class NameType(NamedTuple):
    """The subtype is "" for none, and None if it is not known.

    labels: Those that GUM would allow such a name, the usual one first. A country, for example, is
        an organization where it acts. If there are none, the type says nothing about the label.
    """

    subtype: str | None
    labels: tuple[str, ...]


# Each row has a subtype, its labels, and the sources' types that have it.
_ROWS = [
    ("", "person", "PERSON person_actor person_artist/author person_athlete person_director"),
    ("", "person", "person_politician person_soldier other_god Artist Athlete Cleric OtherPER"),
    ("", "person", "Politician Scientist SportsManager"),
    ("company", "organization", "organization_company PublicCorp PrivateCorp CarManufacturer"),
    ("company", "organization", "AerospaceManufacturer"),
    ("government", "organization", "organization_government/governmentagency"),
    ("party", "organization", "organization_politicalparty"),
    ("education", "organization place", "organization_education"),
    ("media", "organization abstract", "organization_media/newspaper"),
    ("sports_team", "organization", "organization_sportsteam SportsGRP"),
    ("", "organization", "organization_other organization_sportsleague MusicalGRP"),
    (None, "organization place", "ORG"),
    ("gpe", "place organization", "GPE location_GPE HumanSettlement"),
    ("facility", "place organization object", "FAC Facility Station building_airport"),
    ("facility", "place organization object", "building_hospital building_hotel building_theater"),
    ("facility", "place organization object", "building_restaurant building_sportsfacility"),
    ("facility", "place organization object", "location_road/railway/highway/transit"),
    ("natural", "place", "location_bodiesofwater location_island location_mountain"),
    ("natural", "place object", "other_astronomything"),
    (None, "place", "LOC location_other OtherLOC"),
    ("conflict", "event", "event_attack/battle/war/militaryconflict"),
    ("election", "event", "event_election"),
    ("sports_event", "event", "event_sportsevent"),
    ("disaster", "event", "event_disaster"),
    ("", "event", "EVENT event_protest"),
    ("product", "object abstract substance", "PRODUCT product_other product_weapon OtherPROD"),
    ("software", "abstract object", "product_software Software"),
    ("vehicle", "object", "product_airplane product_car product_ship Vehicle"),
    ("work_of_art", "abstract object", "WORK_OF_ART art_broadcastprogram art_film art_music"),
    ("work_of_art", "abstract object", "art_other art_writtenart ArtWork MusicalWork VisualWork"),
    ("work_of_art", "abstract object", "WrittenWork"),
    ("law", "abstract", "LAW other_law"),
    ("award", "abstract event object", "other_award"),
    ("language", "abstract", "LANGUAGE other_language"),
    ("disease", "abstract event", "other_disease Disease"),
    ("money", "abstract", "MONEY"),
    ("percent", "abstract", "PERCENT"),
    ("", "time", "DATE TIME"),
    ("", "", "other_biologything other_educationaldegree other_livingthing other_medical"),
    ("", "", "product_food AnatomicalStructure Clothing Drink Food MedicalProcedure Symptom"),
    ("", "", "Medication/Vaccine"),
]
TYPES = {
    name: NameType(subtype, tuple(labels.split()))
    for subtype, labels, names in _ROWS
    for name in names.split()
}
