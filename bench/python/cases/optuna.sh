# packages: optuna=4.8.0
# app: optuna
export OPTUNA_STORAGE=sqlite:///studies.db
space='{"rate": {"name": "FloatDistribution", "attributes": {"low": 0.01, "high": 1.0, "log": true, "step": null}},
        "kind": {"name": "CategoricalDistribution", "attributes": {"choices": ["a", "b"]}}}'
optuna create-study --study-name shop --direction minimize
if optuna create-study --study-name shop --direction minimize; then exit 1; fi
for trial in 0 1; do
  optuna ask --study-name shop --search-space "$space" --sampler TPESampler --sampler-kwargs '{"n_startup_trials": 1, "seed": 1}'
  optuna tell --study-name shop --trial-number $trial --values $trial.5
done
optuna best-trial --study-name shop --format yaml
optuna storage upgrade
optuna delete-study --study-name shop
