# SPDX-License-Identifier: GPL-2.0-only
.PHONY: test-kernels
test-kernels: ## build and test on every kernel and configuration, or on those in K=...
	@tools/vm/enter tools/vm/test-kernels $(K)
