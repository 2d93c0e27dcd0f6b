"""The table networks against their published forms, and the choice among their readings."""

import json
import shutil
from itertools import product

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet import StepContext, open_named_network
from ocrtet_client import SetupError
from ocrtet_server.weights.catalogue import SLANET, TABLE_STRUCTURE
from ocrtet_structure.layout import PredictedGrid, TableNetworks
from ocrtet_structure.networks import slanet
from ocrtet_structure.networks.loading import TableNetworkLoader
from ocrtet_structure.pipeline import with_regions
from running import Running
from support.pages import line, page_of
from support.pdfs import pdf, pixels_of, table, text
from support.places import WEIGHTS, need_package

ROWS = [["Item", "Town", "Amount"], *([f"Crate {n}", "Harbury", f"{n}4.50"] for n in range(1, 6))]
PROSE = "The board met in the harbour office to review the annual budget and the cost of it."


def picture_of_a_table():
    return pixels_of(pdf(table(ROWS, ruled=True)))[210:390, 85:725]


@pytest.fixture(scope="module")
def networks(table_transformer):
    problems = set()
    loader = TableNetworkLoader(StepContext({"networks": "table_detector,slanet,table_structure"}))
    yield loader.for_page(problems)
    assert not problems


def test_the_detector_finds_a_table_on_an_upright_and_on_a_wide_page(networks):
    prose = "".join(text(PROSE, y=y) for y in (700, 685, 670, 450, 435, 420))
    page = pixels_of(pdf(prose + table(ROWS, ruled=True)))
    for picture in (page, page[:620], page[:, :740]):
        best = networks.detector(picture)[0]
        assert best.label == "table" and best.score > 0.9
        assert (best.top, best.bottom) == pytest.approx((220, 386), abs=15)


def test_both_grid_readers_put_the_borders_between_the_cells(networks):
    for read in networks.grid_readers:
        grid = read(picture_of_a_table())
        assert grid.rows == pytest.approx([37 + 27.8 * n for n in range(5)], abs=8)
        assert len(grid.columns) == 2 and 80 < grid.columns[0] < 240 < 300 < grid.columns[1] < 450


def test_slanet_in_numpy_gives_the_published_graphs_tokens_and_boxes(weights):
    picture = np.full(slanet.GEAR, 255, np.uint8)
    picture[0, :180, :488] = picture_of_a_table()[:, :488]
    floats = (picture[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    session = onnxruntime.InferenceSession(WEIGHTS / SLANET.name)
    (boxes,), (scores,) = session.run(None, {"x": floats.transpose(0, 3, 1, 2).astype("f4")})
    network, _ = open_named_network(StepContext(), name="slanet")
    decoder = dict(np.load(next(WEIGHTS.glob(f"cache/prepared/slanet-*/{slanet.DECODER_FILE}"))))
    steps = list(zip(scores[:-1], slanet.decode(network.run(picture)[0][0], decoder), strict=False))
    assert len(steps) > 20
    assert [token for _, (token, _) in steps] == [slanet.TOKENS[x.argmax()] for x, _ in steps]
    ours = np.array([box[0] for _, (_, box) in steps])
    assert ours == pytest.approx(boxes[: len(steps)].reshape(-1, 4, 2).min(axis=1), abs=1e-3)


@pytest.mark.slow
def test_table_transformer_gives_the_same_as_in_transformers(table_transformer, tmp_path):
    torch, transformers = need_package("torch"), need_package("transformers")
    backbone = {"model_type": "resnet", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512], "layer_type": "basic", "out_indices": [1, 2, 3, 4]}  # fmt: skip
    config = {"model_type": "table-transformer", "backbone_config": backbone, "num_queries": 125, "id2label": dict(enumerate("abcdef"))}  # fmt: skip
    (tmp_path / "config.json").write_text(json.dumps(config))
    shutil.copy(WEIGHTS / "cache/weights" / TABLE_STRUCTURE.name, tmp_path / "model.safetensors")
    model = transformers.TableTransformerForObjectDetection.from_pretrained(tmp_path).eval()
    picture = np.pad(picture_of_a_table(), ((0, 12), (0, 160), (0, 0)), constant_values=255)[None]
    floats = (picture / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.no_grad():
        wanted = model(torch.tensor(floats.transpose(0, 3, 1, 2), dtype=torch.float32))
    scores, boxes = open_named_network(StepContext(), name="table_structure")[0].run(picture)
    assert scores == pytest.approx(wanted.logits.softmax(-1)[..., :-1].numpy(), abs=2e-3)
    assert boxes == pytest.approx(wanted.pred_boxes.numpy(), abs=2e-3)


@given(st.lists(st.sampled_from(slanet.TOKENS), max_size=40), st.integers(0, 99))
def test_any_tokens_give_ordered_borders_or_nothing(tokens, seed):
    boxes = np.sort(np.random.default_rng(seed).uniform(0, 500, (len(tokens), 2, 2)), axis=1)
    grid = slanet.grid_of(zip(tokens, boxes, strict=True))
    if "end" not in tokens:
        assert grid is None
    elif grid:
        assert grid.rows == sorted(grid.rows) and grid.columns == sorted(grid.columns)
        assert all(a.stop <= len(grid.rows) + 1 and b.stop <= len(grid.columns) + 1 for a, b in grid.spans)  # fmt: skip


def cells_with(*grids):
    """The texts of a table of 4 by 3 cells, if networks predict these grids for it."""
    lines = [line(x, 100 + 200 * c, 100 + 40 * r) for r, row in enumerate(ROWS[:4]) for c, x in enumerate(row)]  # fmt: skip
    networks = TableNetworks(grid_readers=[lambda _, grid=grid: grid for grid in grids])
    page = with_regions(page_of(lines), np.full((900, 900, 3), 255, np.uint8), [], (), networks)
    return [cell for region in page.regions for cell in region.cells or []]


RIGHT = PredictedGrid([40, 80, 120], [150, 350], [], 1)


def test_two_networks_outvote_the_rules_but_never_put_two_amounts_in_one_cell():
    merged = PredictedGrid(RIGHT.rows, RIGHT.columns, [(range(1), range(2))], 1)
    assert cells_with(merged, merged)[0].text == "Item Town"
    assert cells_with(merged, RIGHT)[0].text == "Item"
    stacked = PredictedGrid(RIGHT.rows, RIGHT.columns, [(range(1, 3), range(2, 3))], 1)
    assert [x.text for x in cells_with(stacked, stacked) if x.column == 2] == [
        x[2] for x in ROWS[:4]
    ]


def test_an_area_in_which_no_network_sees_a_grid_is_no_table():
    assert cells_with(None, None) and not cells_with(*[PredictedGrid([], [], [], 0)] * 2)


@st.composite
def grids(draw):
    rows, columns = (sorted(draw(st.lists(st.floats(-20, x), max_size=5))) for x in (180, 520))

    def span(count):
        start = draw(st.integers(0, count))
        return range(start, draw(st.integers(start + 1, count + 1)))

    spans = [(span(len(rows)), span(len(columns))) for _ in range(draw(st.integers(0, 3)))]
    nearly_right = PredictedGrid(RIGHT.rows, RIGHT.columns, [(span(3), span(2))], 1)
    return draw(st.sampled_from([PredictedGrid(rows, columns, spans, 1), nearly_right]))


@given(grids())
def test_whatever_networks_predict_the_cells_cover_a_grid_and_hold_each_word_once(grid):
    cells = cells_with(grid, grid)
    places = sorted(place for x in cells for place in product(range(x.row, x.row + x.row_span), range(x.column, x.column + x.column_span)))  # fmt: skip
    assert places == list(product(*(range(n + 1) for n in places[-1]))) if cells else True
    words = sorted(word for cell in cells for word in cell.text.split())
    assert not cells or words == sorted(" ".join(x for row in ROWS[:4] for x in row).split())


def test_an_unknown_network_is_named():
    with pytest.raises(SetupError, match="'slanett'; choose from table_detector, slanet"):
        TableNetworkLoader(StepContext({"networks": "slanett"}))


def test_two_tables_under_one_another_stay_apart_and_a_page_of_prose_has_none(server):
    lower = "q 1 0 0 1 0 -150 cm " + table(ROWS) + "Q"
    prose = "".join(text(PROSE, y=700 - 15 * n) for n in range(20))
    first, second = server.post(pdf(table(ROWS) + lower, prose), pipeline="ocr_structure").json()["pages"]  # fmt: skip
    assert [[x["text"] for x in region["cells"]] for region in first["regions"]] == [sum(ROWS, [])] * 2  # fmt: skip  # noqa: RUF017
    assert {region["kind"] for region in second["regions"]} == {"paragraph"}


@pytest.mark.slow
def test_without_its_networks_a_table_is_still_found_and_says_so(weights, tmp_path):
    for file in WEIGHTS.glob("*.onnx"):
        if file.name != SLANET.name:
            (tmp_path / file.name).symlink_to(file)
    with Running("serve", "--weights-dir", tmp_path, "--cache-dir", tmp_path / "cache") as server:
        reply = server.post(pdf(table(ROWS)), format="markdown")
    assert "| Crate 5 | Harbury | 54.50 |" in reply.text
    assert reply.headers["X-OCR-Warnings"] == "table_network_missing"


@pytest.mark.slow
def test_a_ruled_table_of_5000_rows_on_one_page_is_whole(server):
    rows = [
        ROWS[0],
        *([f"A-{n}", f"Crate {n * 7 % 991}", f"{n * 37 % 9973}.50"] for n in range(5000)),
    ]
    height = 14 * len(rows) + 100
    content = "".join(
        text(cell, 72 + 150 * c, height - 50 - 14 * r, 9) + f"{66 + 150 * c} {height - 54 - 14 * r} 150 14 re S\n"
        for r, row in enumerate(rows) for c, cell in enumerate(row)
    )  # fmt: skip
    data = pdf(content, change=lambda x: setattr(x.pages[0], "MediaBox", [0, 0, 612, height]))
    found = server.post(data, format="csv").content.decode("utf-8-sig")
    assert found.splitlines() == list(map(",".join, rows))
