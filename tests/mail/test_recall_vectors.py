import numpy as np

from davenport_mail.recall.model import normalised
from davenport_mail.recall.vectors import CHUNK, Vectors, quantised


def test_cosines_that_were_begun_earlier_come_out_the_same():
    chance, vectors = np.random.default_rng(1), Vectors()

    def unit():
        return normalised(chance.normal(size=64))

    def add(rows, fine):
        numbered = enumerate(rows, vectors.serial + 1)
        vectors.add([(serial, row, fine, quantised(unit())) for serial, row in numbered])
        vectors.drop_outdated()

    query = unit(), unit()
    add(range(CHUNK), fine=False)
    add(range(CHUNK, CHUNK + 9), fine=False)
    earlier = vectors.cosines(*query, None)
    add([3, CHUNK + 2], fine=True)
    add([2 * CHUNK], fine=False)
    resumed, whole = vectors.cosines(*query, earlier), vectors.cosines(*query, None)
    assert resumed.values.tolist() == whole.values.tolist()
    assert np.flatnonzero(resumed.fine).tolist() == [3, CHUNK + 2]
