"""The paths that code outside the rules needs, relative to a project's folder. The rules name all the others."""

PROCESSED = "data/processed"
RESULTS = "results"
MODELS = "results/models"
STAMPS = "results/stamps"
LEADERBOARD = "results/leaderboard.csv"
AUDIT = "results/audit.json"
REPORT = "results/report.html"
SUBMISSION = "results/submission.csv"
LOGS = "logs"
HISTORY = "history"
SCRATCH = ".stagewise"  # always safe to delete between runs
SCORES = ".stagewise/scores"
CLAIM = ".claim"  # ends the name of the file by which a search keeps its folder of scores
RUN = ".stagewise/run"  # markers that last for one run
SHARED = f"{RUN}/shared"  # what one job worked out for the others
CORES = f"{RUN}/cores"
STAMP = ".stamp.json"

# The stamps of users' own rules, by whether Stagewise's steps read their outputs.
OWN_STAMPS_BEFORE = f"{PROCESSED}/rules"
OWN_STAMPS_AFTER = f"{STAMPS}/rules"
