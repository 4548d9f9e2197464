"""Small documents of our own in the LDC's formats. Offsets are found by search."""

import re
from xml.sax.saxutils import escape

SGM = """<DOC>
<DOCID> {id} </DOCID>
<DATETIME> 2003-03-04 </DATETIME>
<BODY>
<TEXT>
<TURN>
The head of AT&amp;T met the
mayor of Lyon. A pro-Iraq crowd left B&AMP;Q for M&a mp;S.
The U.S. Army stayed. Everyone at St. Paul. Minn. waved.
</TURN>
</TEXT>
</BODY>
</DOC>
"""
# Label, extent as in the .sgm, its head, and the extent as the APF quotes it if that differs.
ACE_MENTIONS = [
    ("PER", "The head of AT&amp;T", "head", "The head of AT&T"),
    ("ORG", "AT&amp;T", "AT&amp;T", "AT&T"),
    ("PER", " the\nmayor of Lyon", "mayor", None),
    ("GPE", "Lyon", None, None),
    ("GPE", "Lyon", None, None),
    ("GPE", "Iraq", "Iraq", None),
    ("ORG", "B&AMP;Q", "B&AMP;Q", None),
    ("ORG", "M&a mp;S", None, "M&S"),
    ("GPE", "St. Paul. Minn.", "Paul", None),
]


def ace_files(folder, id_, *, short_ends=False):
    """With `short_ends`, END is worked out from the quotation, in which "&" is one character."""
    sgm = SGM.format(id=id_)
    text = re.sub(r"<[^>]+>", "", sgm)

    def charseq(source, quoted=None):
        start, quoted = text.index(source), quoted or source
        end = start + len(quoted if short_ends else source) - 1
        return f'<charseq START="{start}" END="{end}">{escape(quoted)}</charseq>'

    entities = "".join(
        f'<entity ID="E{i}" TYPE="{label}" CLASS="SPC">\n<entity_mention ID="{i}-1" TYPE="NAM">\n'
        f"<extent>{charseq(extent, quoted)}</extent>\n"
        + (f"<head>{charseq(head)}</head>\n" if head else "")
        + f"</entity_mention>\n<entity_attributes><name>{charseq('crowd')}</name>"
        "</entity_attributes>\n</entity>\n"
        for i, (label, extent, head, quoted) in enumerate(ACE_MENTIONS)
    )
    others = "".join(
        f"<{kind}><{kind}_mention><extent>{charseq('2003')}</extent></{kind}_mention></{kind}>\n"
        for kind in ("value", "timex2", "relation", "event")
    )
    apf = (
        '<?xml version="1.0"?>\n<!DOCTYPE source_file SYSTEM "apf.v5.1.1.dtd">\n'
        f'<source_file URI="{id_}.sgm" TYPE="text">\n<document DOCID="{id_}">\n'
        f"{entities}{others}</document>\n</source_file>\n"
    )
    return {f"{folder}/{id_}.sgm": sgm, f"{folder}/{id_}.apf.xml": apf}


POST = """<?xml version="1.0" encoding="utf-8"?>
<doc id="{id}">
<post author="sea_gull" datetime="2013-01-01" id="p1">
<quote orig_author="someone">Nobody marked this bit of Paris.</quote>
The mayor of <a href="http://example.com/lyon">Lyon</a> drove a tank to AT&amp;T on Monday.
<quote>But Oslo is marked in {id}.</quote>
</post>
</doc>
"""
MAYOR = 'The mayor of <a href="http://example.com/lyon">Lyon'


def ere_files(folder, id_):
    """Two annotation files for one source, of which there is also a version that does not fit."""
    source = POST.format(id=id_)

    def at(text, shift=0):
        return f'offset="{source.index(text) + shift}" length="{len(text)}"'

    def entity(label, text, shift=0, head=None):
        inside = f"<mention_text>{escape(text)}</mention_text>"
        inside += f"<nom_head {at(head)}>{head}</nom_head>" if head else ""
        mention = f"<entity_mention {at(text, shift)}>{inside}</entity_mention>"
        return f'<entity type="{label}">{mention}</entity>\n'

    def ere(entities, fillers=""):
        return (
            f'<deft_ere doc_id="{id_}" source_type="multi_post">\n<entities>\n{entities}</entities>'
            f"\n<fillers>{fillers}</fillers><relations/><hoppers/></deft_ere>"
        )

    first = entity("PER", "sea_gull") + entity("PER", MAYOR, head="mayor") + entity("GPE", "lyon")
    second = entity("GPE", "Lyon") + entity("ORG", "AT&amp;T") + entity("GPE", "Oslo", shift=-1)
    fillers = f'<filler type="vehicle" {at("a tank")}>a tank</filler>'
    fillers += f'<filler type="time" {at("Monday")}>Monday</filler>'
    return {
        f"{folder}/source/cmptxt/{id_}.cmp.txt": source.partition("\n")[2],
        f"{folder}/source/mpdfxml/{id_}.mpdf.xml": source,
        f"{folder}/ere/{id_}_0-99.rich_ere.xml": ere(first),
        f"{folder}/ere/{id_}_100-400.rich_ere.xml": ere(second, fillers),
    }


def kbp_files(folder, id_):
    source = POST.format(id=id_)
    rows = []
    for text, label, dash in (("mayor", "PER", "-"), ("Lyon", "GPE", " \u2013 ")):
        start = source.index(text)
        place = f"{id_}:{start}{dash}{start + len(text) - 1}"
        rows.append(f"run\tm{start}\t{text}\t{place}\tNIL1\t{label}\tNAM\t1.0\tN\tN\tN\n")
    return {f"{folder}/source/{id_}.xml": source, f"{folder}/gold.tab": "".join(rows)}
