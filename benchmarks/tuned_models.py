"""The shipped tuned models against real strains, beside their priors, in several metres, modes and lengths."""

import argparse

from common import IRISH, LIEDER, print_table

import rltuner

CASES = {
    "folk-tuned": (
        IRISH,
        [
            ("C major", "4/4", 8),
            ("C major", "6/8", 8),
            ("D dorian", "4/4", 8),
            ("C major", "4/4", 4),
            ("C major", "4/4", 32),
        ],
    ),
    "song-tuned": (
        LIEDER,
        [("C major", "4/4", 8), ("C major", "3/4", 8), ("A minor", "4/4", 8), ("C major", "6/8", 16)],
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(CASES))
    rows = []
    for name in parser.parse_args().models:
        corpus, cases = CASES[name]
        for key, meter, bars in cases:
            found = rltuner.evaluate(
                name,
                against=corpus,
                key=key,
                meter=meter,
                bars=bars,
                count=1500 if (key, meter, bars) == cases[0] else 400,
            )
            against = found.against
            aucs = (
                " / ".join(f"{against[side]['auc'][kind]:.2f}" for side in ("model", "prior", "real"))
                for kind in ("all", "unrewarded")
            )
            described = f"{bars} bars, {meter} {key.split()[1]} ({against['strains']:,})"
            rows.append(
                [
                    name,
                    described,
                    *aucs,
                    f"{against['model']['copied_share']:.1%}",
                    f"{found.model['ends_on_tonic'].value:.0%}",
                ]
            )
        key, meter, bars = cases[0]
        untuned = rltuner.evaluate(name.removesuffix("-tuned"), against=corpus, count=1500).against["model"]["auc"]
        print(f"{name.removesuffix('-tuned')} itself, {bars} bars, {meter} {key}:", untuned)
    print_table(
        [
            "Model",
            "Real strains",
            "AUC: tuned / prior / floor",
            "The same, unrewarded features",
            "Share 25 notes",
            "End on the tonic",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
