# What `sam build` runs. It needs uv, make and Python 3.13, and no Docker.
BUNDLE = uv run --no-project --python 3.13 scripts/bundle.py

build-SharedLayer:
	$(BUNDLE) layer layers/shared "$(ARTIFACTS_DIR)/python"

build-AuthFunction:
	$(BUNDLE) auth functions/auth "$(ARTIFACTS_DIR)"

build-CustomToolFunction:
	$(BUNDLE) custom-tool functions/custom_tool "$(ARTIFACTS_DIR)"

build-DashboardFunction:
	$(BUNDLE) dashboard functions/dashboard "$(ARTIFACTS_DIR)"

build-InstallerFunction:
	$(BUNDLE) none functions/installer "$(ARTIFACTS_DIR)" cli/apistash_cli
