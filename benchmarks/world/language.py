"""Names and prose of real English words, so that text costs the tokens that real text does."""

from itertools import accumulate


def _words(text):
    return text.split()


GIVEN_NAMES = _words("""
    Aaron Aisha Alba Amir Anders Anna Arjun Beatriz Boris Camille Carlos Chen Clara Daniel Dara
    Diego Elena Elif Emil Emma Farah Felix Fiona Gabriel Grace Hana Hassan Helen Hugo Ines Ivan
    Jack Jonas Julia Karim Kate Kenji Lars Laura Leila Leo Lucia Marco Maria Martin Maya Mei Nadia
    Nils Nina Noah Olga Omar Oscar Paula Peter Priya Rafael Rosa Ruth Sara Simon Sofia Tariq Theo
    Tomas Vera Victor Yara Zoe""")
_STEMS = _words("""
    Ash Berg Black Brad Brook Cald Carl Craw Dal East Fair Fern Gold Green Hal Hart Haw Hol King
    Lang Lind Mar Mid Mor New Nor Oak Pem Rad Red Rosen Shel Stan Stock Sut Thorn Wal West Whit""")
_ENDINGS = _words("berg by croft dale field ford gren ham ley man more son stein ton well wood")
FAMILY_NAMES = [stem + ending for stem in _STEMS for ending in _ENDINGS]
COMPANIES = _words("""
    Acorn Bluebird Cobalt Driftwood Evergreen Foxglove Granite Harbour Ironwood Juniper Kestrel
    Lighthouse Meridian Northwind Orchard Pinnacle Quarry Redwood Summit Tidewater""")
TOPICS = _words("""
    budget contract design delivery invoice launch lease meeting offer order plan proposal report
    review roadmap schedule survey training travel workshop""")
_COMMON = _words("""
    the to and of a in we I you for is that it on with this be have will are as at can our from
    please if would by not about your next week time could all so up there one more when also new
    team need know let work should before after some what which they them out just see send back
    think make good first last day today tomorrow morning afternoon call question answer number
    office project customer price change update version draft copy list note point idea problem
    result figure page room date month year people group company service product market account
    agree arrange ask bring check choose close collect compare confirm decide discuss expect explain
    finish follow forward include join keep look move open pay prepare read receive remember share
    show sign start suggest talk try visit wait write early late ready possible important short long
    small large final current usual different clear simple useful available happy sorry sure again
    already still perhaps together soon later instead however because although during between under
    building garden kitchen station airport hotel ticket train weather holiday family school letter
    picture window table paper printer network storage supplier warehouse quarter estimate deadline
    """)
_VOCABULARY = [*_COMMON, *TOPICS]
_ZIPF = list(accumulate(1 / (rank + 3) for rank in range(len(_VOCABULARY))))


def phrase(chance, length):
    return " ".join(chance.choices(_VOCABULARY, cum_weights=_ZIPF, k=length))


def paragraph(chance, sentences):
    return " ".join(
        f"{phrase(chance, chance.randint(7, 16)).capitalize()}." for _ in range(sentences)
    )


def title(chance, number):
    """The number makes it unique, so that any server's answer can be searched for it."""
    topic, company = chance.choice(TOPICS), chance.choice(COMPANIES)
    return f"{company} {topic} {number} {chance.choice(_COMMON[50:])}"
