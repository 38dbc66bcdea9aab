# SPDX-License-Identifier: MIT
# The headers here stand in for the kernel's, so that the tools compile the module's pure rules
# unchanged. A program that needs module/rules/NAME.c links build/rules/NAME.o, and includes
# "rules/NAME.h" with $(RULES_CFLAGS).
RULES_DIR := module/rules
RULES_CFLAGS := -isystem tools/shim
RULES_HEADERS := $(wildcard tools/shim/linux/*.h $(RULES_DIR)/*.h module/uapi/*.h)

# The kernel's style leaves out fields that are zero, and compares signed with unsigned.
RULES_COMPILE = $(CC) $(TOOL_CFLAGS) $(RULES_CFLAGS) -Wno-missing-field-initializers -Wno-sign-compare

build/rules/%.o: $(RULES_DIR)/%.c $(RULES_HEADERS)
	@mkdir -p $(@D)
	$(RULES_COMPILE) -c -o $@ $<

build/sanitized/rules/%.o: $(RULES_DIR)/%.c $(RULES_HEADERS)
	@mkdir -p $(@D)
	$(RULES_COMPILE) $(SANITIZE) -c -o $@ $<
