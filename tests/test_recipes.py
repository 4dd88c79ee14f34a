import pytest

from irostereo.errors import RecipeError
from irostereo.recipes.loader import (
    as_toml,
    for_language,
    load_recipe,
    parse_assignment,
    recipe_names,
)


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_survives_being_written_out(name, tmp_path):
    (tmp_path / "copy.toml").write_text(as_toml(load_recipe(name)))
    assert load_recipe(tmp_path / "copy.toml") == load_recipe(name)


def test_paper_is_as_published():
    recipe = load_recipe("paper")
    system = recipe.systems["transformer"]
    assert (recipe.folds, system.encoder, system.frozen_layers) == (4, "vinai/bertweet-large", 0)
    assert (system.segments.unit, system.segments.length, system.segments.overlap) == (
        "words",
        500,
        128,
    )
    assert (system.training.learning_rate, system.conv.training.learning_rate) == (2e-5, 0.02)
    assert recipe.selects_on_held_out()
    assert not load_recipe("compact").selects_on_held_out()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encodr": "x"}, "did you mean 'encoder'"),
        ({"epochs": 1}, "did you mean 'training.epochs'"),
        ({"training": {"epoch": 1}}, "did you mean 'epochs'"),
        ({"training.epochs": 0}, "greater than 0, not 0"),
        ({"segments.overlap": 9999}, "must be less than length"),
        ({"members": {"conv": 1}}, "list cewf too"),
        ({"members.cnn": 1}, "no member 'cnn'"),
        ({"folds": 1}, "folds"),
        ({"non_english.encodr": "x"}, "did you mean 'encoder'"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(RecipeError, match=message):
        load_recipe("compact", settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "ngram"\nsead = 1', "did you mean 'seed'"),
        ('extends = "ngramm"', "did you mean 'ngram'"),
        ('[systems.a]\nkind = "ngram"\nmin_fd = 1', "did you mean 'min_df'"),
        ('[systems.a]\nkind = "magic"', "magic"),
        ("[systems.a]\nc = 1", "needs `kind` or `extends`"),
        ("folds = ", "mine.toml"),
        ("systems = 3", "systems"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(RecipeError, match=message):
        load_recipe(tmp_path / "mine.toml")


def test_a_setting_reaches_every_system_that_has_it_or_just_the_named_one(tmp_path):
    (tmp_path / "two.toml").write_text(
        '[systems.a]\nextends = "svm"\n[systems.b]\nextends = "ngram"'
    )
    systems = load_recipe(tmp_path / "two.toml", {"min_df": 3, "b.weight": 2, "c": 5}).systems
    assert [(system.min_df, system.weight) for system in systems.values()] == [(3, 1), (3, 2)]
    assert systems["b"].c == 5


def test_other_languages_get_a_multilingual_encoder_unless_one_is_set():
    def encoder(lang, **settings):
        return for_language(load_recipe("compact", settings), lang).systems["transformer"].encoder

    assert "distilroberta" in encoder("en")
    assert "multilingual" in encoder("es")
    assert encoder("es", encoder="mine") == "mine"


@pytest.mark.parametrize(
    ("settings", "english", "other"),
    [
        ({}, 2, 6),
        ({"encoder": "mine"}, "all", "all"),
        ({"encoder": "mine", "layers": 3}, 3, 3),
        ({"layers": 3, "transformer.encoder": "mine"}, 3, 3),
        ({"layers": 3}, 3, 3),
        ({"non_english.encoder": "mine"}, 2, "all"),
        ({"encoder": "distilbert/distilroberta-base@main"}, 2, 6),
    ],
)
def test_a_swapped_encoder_keeps_all_its_layers_unless_told(settings, english, other):
    recipe = load_recipe("compact", settings)
    layers = [for_language(recipe, lang).systems["transformer"].layers for lang in ("en", "es")]
    assert layers == [english, other]


def test_so_does_one_swapped_in_a_file(tmp_path):
    (tmp_path / "mine.toml").write_text('[systems.a]\nextends = "compact"\nencoder = "mine"')
    assert load_recipe(tmp_path / "mine.toml").systems["a"].layers == "all"


def test_assignments_are_toml_or_plain_text():
    assert parse_assignment("a.b=2e-5") == ("a.b", 2e-5)
    assert parse_assignment("encoder=org/name@abc") == ("encoder", "org/name@abc")
    assert parse_assignment("members={ce=1}") == ("members", {"ce": 1})


def test_members_and_language_settings_go_to_the_system_that_has_them():
    changes = {"members": {"ce": 1}, "members.focal": 2, "non_english.layers": 3}
    systems = load_recipe("compact", changes).systems
    assert systems["transformer"].members == {"ce": 1, "focal": 2}
    assert systems["transformer"].non_english["layers"] == 3
    assert systems["ngram"] == load_recipe("compact").systems["ngram"]


def test_a_later_setting_keeps_the_rest_of_a_non_english_table():
    recipe = load_recipe(
        "compact", {"non_english.training": {"epochs": 3}, "training.batch_size": 4}
    )
    stage = for_language(recipe, "es").systems["transformer"].training
    assert (stage.epochs, stage.batch_size) == (3, 4)


def test_the_recipes_own_tables_take_dotted_keys():
    recipe = load_recipe("irony", {"planting.timelines": 9, "about.question": "Is it?"})
    assert (recipe.planting.timelines, recipe.about.question) == (9, "Is it?")
    assert recipe.about.labels
    with pytest.raises(RecipeError, match="did you mean 'timelines'"):
        load_recipe("irony", {"planting.timeline": 9})
