"""Audits real data: which measurements bear on the course of diabetes, once age and sex are held fixed?

The 442 patients are those of Efron, Hastie, Johnstone and Tibshirani (2004), "Least Angle Regression".
They come with scikit-learn, so nothing is downloaded. Needs pandas.

    python examples/audit_diabetes.py [NEW_PAGE.html]
"""

import sys
from typing import Any

from sklearn.datasets import load_diabetes

import causalrep

SERUM = {
    "s1": "cholesterol",
    "s2": "ldl",
    "s3": "hdl",
    "s4": "cholesterol/hdl",
    "s5": "triglycerides",
    "s6": "glucose",
}


def main() -> None:
    patients, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    patients = patients.rename(columns=SERUM)
    confounders = ["age", "sex"]
    measurements = [name for name in patients.columns if name not in confounders]

    # Any representation can take the place of `columns`: pass its matrix as `features`.
    report = causalrep.audit(patients, progression, columns=measurements, confounders=confounders)
    print(report)

    # The cholesterol measures nearly determine one another, so their conditional scores have wide intervals.
    # Rank by the lower end, and ask for a feature to matter both alone and beside the others.
    def surest(feature: dict[str, Any]) -> float:
        return float(min(feature[score]["low"] for score in ("conditional_pns", "unconditional_pns")))

    ranked = sorted(report["representation"]["features"], key=surest, reverse=True)
    print(f"\nThe strongest evidence is for {ranked[0]['name']} and {ranked[1]['name']}.")
    print("It is causal only if age and sex are all that confounds them, which these data cannot show.")

    if len(sys.argv) > 1:
        with open(sys.argv[1], "x", encoding="utf-8") as page:
            page.write(report.html)


if __name__ == "__main__":
    main()
