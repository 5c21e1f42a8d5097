"""Audits real data: which measurements bear on the course of diabetes, once age and sex are held fixed?

The 442 patients are those of Efron, Hastie, Johnstone and Tibshirani (2004), "Least Angle Regression".
They come with scikit-learn, so nothing is downloaded. Needs pandas; writes diabetes_audit.html.
"""

from pathlib import Path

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

    # A score given C alone also counts what a feature shares with the others; the conditional one does not.
    print("\nEach measurement's own part, as a share of its score alone:")
    for feature in report["representation"]["features"]:
        own, alone = feature["conditional_pns"], feature["unconditional_pns"]
        share = f"{own['value'] / alone['value']:.0%}" if own and alone else feature["reason"]
        print(f"  {feature['name']:16} {share}")

    with Path("diabetes_audit.html").open("x", encoding="utf-8") as page:
        page.write(report.html)


if __name__ == "__main__":
    main()
