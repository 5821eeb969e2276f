# Shared by all.
mode: fast
labels: {team: web}
