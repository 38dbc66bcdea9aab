# SPDX-License-Identifier: GPL-2.0-only
.PHONY: demo
demo: ## measure this machine, then show the module at work in a guest, beside the truth
	@tools/demo/run
