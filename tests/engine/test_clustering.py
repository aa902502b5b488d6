import itertools

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import alias_em
from alias_engine.clustering.clusters import cluster
from alias_engine.clustering.linkage import CERTAIN, Edges, Linkage
from alias_engine.labels import Labels
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import find_matches
from alias_similarity.runtime.arrays import ids
from alias_similarity.runtime.hashing import combine
from tests.helpers import clusters, pairs, partition, records_of, rule, table

NODES = 12
graphs = st.sets(st.sampled_from(list(itertools.combinations(range(NODES), 2))), max_size=30).map(sorted)


def link_up(links, weights, threshold):
    matrix = np.zeros((NODES, NODES))
    for (a, b), link in links.items():
        matrix[a, b] = matrix[b, a] = link
    linkage = Linkage(ids(weights), combine(np.arange(NODES)), lambda a, b: matrix[a, b], None)
    left, right = (ids([pair[side] for pair in links]) for side in (0, 1))
    known = np.float64(1) * ids(weights)[left] * ids(weights)[right]
    linkage.merge(Edges(left, right, matrix[left, right] * known, known, np.zeros(len(left))), threshold)
    return partition(linkage.cluster_of().tolist()), matrix


@given(graphs, st.sampled_from([0.1, 0.3, 0.5]), st.integers(0, 1000))
def test_linkage_equals_merging_the_best_pair_one_at_a_time(edges, threshold, seed):
    random = np.random.default_rng(seed)
    weights = random.integers(1, 4, NODES)
    links = dict(zip(edges, 5001 + random.choice(4999, len(edges), replace=False), strict=True))
    found, matrix = link_up(links, weights, threshold)

    def mean(pair):
        a, b = map(list, pair)
        return weights[a] @ matrix[np.ix_(a, b)] @ weights[b] / weights[a].sum() / weights[b].sum()

    expected = {frozenset([node]) for node in range(NODES)}
    while len(expected) > 1 and mean(best := max(itertools.combinations(expected, 2), key=mean)) > threshold * CERTAIN:
        expected = expected - set(best) | {best[0] | best[1]}
    assert found == expected


@given(graphs)
def test_threshold_zero_is_transitive_closure(edges):
    graph = nx.empty_graph(NODES)
    graph.add_edges_from(edges)
    assert link_up(dict.fromkeys(edges, CERTAIN), [1] * NODES, 0)[0] == set(
        map(frozenset, nx.connected_components(graph))
    )


def test_a_chain_is_not_one_cluster_unless_asked():
    chain = table(n=[str(10 * step) for step in range(20)])
    assert max(map(len, partition(clusters(chain, rule('difference("n") <= 10'))))) == 2
    assert set(clusters(chain, rule('difference("n") <= 10', "cluster_threshold = 0"))) == {1}


def test_a_vague_record_does_not_weld_two_entities():
    data = table(name=["john smith", "john smith", "j smith", "jane smith", "jane smith"], other=list("pqrst"))
    found = clusters(data, rule('abbreviation("name") >= 1'))
    assert found[0] == found[1] != found[3] == found[4]


def test_pairs_that_were_never_compared_do_not_count_against_a_cluster():
    # The candidates reach only neighbours in a ring, but the tree would accept every pair.
    size = 40
    data = table(
        name=["acme"] * size, a=[f"k{i // 2}" for i in range(size)], b=[f"k{(i + 1) % size // 2}" for i in range(size)]
    )
    rules = alias_em.Rules(rule('same("name")', 'candidates = [same("a"), same("b")]')).parse()

    judge = Judge(rules, records_of(data, rules))
    result = cluster(judge, find_matches(judge, 0.5).matches, Labels.of({}))
    assert set(result.of_row) == {0}
    assert set(result.confidence) == {1}


def test_never_holds_across_a_chain_and_beats_always():
    data = table(name=["ann"] * 3, tax=["t1", "", "t2"])
    settings = ('never = [present("tax") and not same("tax")]', 'always = [same("name")]', "cluster_threshold = 0")
    result = alias_em.apply(data, rules=rule('same("name")', *settings))
    found = result.table["cluster_id"].to_pylist()
    assert found[0] != found[2]
    assert found[1] in (found[0], found[2])
    assert "`never` overrules another rule: 1." in str(result.summary)


def test_always_needs_no_candidate_and_within_is_never_crossed():
    data = table(tax=["t1", "t1", "t1"], name=["ann", "bob", "cy"], land=["uk", "uk", "fr"])
    settings = 'candidates = [same("name")]', 'always = [same("tax")]'
    assert clusters(data, rule('same("name")', *settings)) == [1, 1, 1]
    assert clusters(data, rule('same("name")', *settings, 'within = same("land")')) == [1, 1, 2]


def test_identical_rows_join_only_if_they_say_something():
    data = table(
        name=["ann", "ann", "", "", "", "", "bob"],
        town=["york", "york", "", "", "", "", "hull"],
        sex=["f", "f", "f", "f", "", "", "f"],
    )
    assert clusters(data, "format = 1\ndistinct()\n") == [1, 1, 2, 3, 4, 5, 6]
    assert clusters(data, "format = 1\nduplicate()\n") == [1, 1, 1, 1, 2, 3, 1]
    assert pairs(data, "format = 1\ndistinct()\n") == [
        {"left_id": "1", "right_id": "2", "probability": 1, "rule": "identical"}
    ]


def test_confidence_is_the_mean_link_to_the_rest_of_the_cluster():
    data = table(name=["anna", "anna", "anne", "zed"])
    result = alias_em.apply(data, rules=rule('edit("name") >= 0.7', leaf="duplicate(0.8)"))
    assert result.table["confidence"].to_pylist() == [0.9, 0.9, 0.8, None]


def test_unsure_is_a_duplicate_from_one_half():
    data = table(name=["ann", "ann"], other=["p", "q"])
    assert clusters(data, rule('same("name")', leaf="unsure(0.5)")) == [1, 1]
    assert clusters(data, rule('same("name")', "cluster_threshold = 0.1", leaf="unsure(0.49)")) == [1, 2]
