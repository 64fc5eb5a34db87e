"""calib models."""

from ..display import tables
from ..reading import read_models
from ..study import model_studies, rank_models
from .flags import Flags
from .inputs import at_base_rate, reading_settings
from .printing import print_json, say, say_notes, say_table
from .workflow import goal_from, searching, split_of


def run(flags: Flags) -> None:
    goal, files = goal_from(flags), flags["files"]
    models = read_models(files[0] if len(files) == 1 else list(files), **reading_settings(flags))
    models = {name: at_base_rate(data, flags) for name, data in models.items()}
    with searching(flags) as search:
        ranked = rank_models(model_studies(models, **split_of(flags)), search, goal)
        table = ranked.table
    if flags["as_json"]:
        print_json(
            {key: getattr(ranked, key) for key in ("recommended", "reason", "table", "notes")}
        )
        return
    say(f"{ranked.reason} {ranked.details}\n{ranked.description}")
    say_table(tables.models_table(table))
    say(f"To keep a threshold's guarantee, fit the one you pick with --chosen-from {len(table)}.")
    say_notes(ranked.notes)
