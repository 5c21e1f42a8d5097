"""The names that the earlier steps of a pipeline give to its columns."""

import inspect

from sklearn.pipeline import Pipeline


def names_from_pipeline(step: object) -> list[str]:
    """Empty unless a pipeline is fitting `step`, and the steps before it name their columns.

    scikit-learn passes no names beside a sparse matrix, and a step cannot ask for its pipeline, so that is sought among the callers.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        pipeline = (
            frame.f_locals.get("self") if frame.f_globals.get("__name__") == Pipeline.__module__ else None
        )
        if isinstance(pipeline, Pipeline):
            for place, (_, own) in enumerate(pipeline.steps):
                if own is step and place > 0:
                    try:
                        return [str(name) for name in pipeline[:place].get_feature_names_out()]
                    except (AttributeError, ValueError):
                        return []
    return []
