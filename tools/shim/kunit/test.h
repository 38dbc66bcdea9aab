/* SPDX-License-Identifier: MIT */
/* As much of KUnit as makes a suite a program, which prints the names of the cases that fail. */
#ifndef SHIM_KUNIT_TEST_H
#define SHIM_KUNIT_TEST_H

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/kernel.h>

struct kunit {
	jmp_buf failed;
};

struct kunit_case {
	void (*run)(struct kunit *test);
	const char *name;
};

struct kunit_suite {
	const char *name;
	struct kunit_case *test_cases;
};

#define KUNIT_ASSERT_TRUE_MSG(test, holds, format, ...) do {					\
	if (!(holds)) {										\
		fprintf(stderr, "%s:%d: " format "\n", __FILE__, __LINE__, __VA_ARGS__);	\
		longjmp((test)->failed, 1);							\
	}											\
} while (0)
#define kunit_check(test, holds)		KUNIT_ASSERT_TRUE_MSG(test, holds, "%s", "failed")

static inline bool kunit_passes(const struct kunit_case *one)
{
	struct kunit test;

	if (setjmp(test.failed))
		return false;
	one->run(&test);
	return true;
}

extern const struct kunit_suite *kunit_suite;

int main(void)
{
	int status = 0;

	for (const struct kunit_case *one = kunit_suite->test_cases; one->run; one++) {
		if (!kunit_passes(one)) {
			puts(one->name);
			status = 1;
		}
	}
	return status;
}

#define KUNIT_CASE(function)			{ function, #function }
#define KUNIT_EXPECT_TRUE(test, value)		kunit_check(test, value)
#define KUNIT_EXPECT_FALSE(test, value)		kunit_check(test, !(value))
#define KUNIT_EXPECT_EQ(test, left, right)	kunit_check(test, (left) == (right))
#define KUNIT_EXPECT_LE(test, left, right)	kunit_check(test, (left) <= (right))
#define KUNIT_ASSERT_EQ				KUNIT_EXPECT_EQ
#define KUNIT_ASSERT_NOT_NULL			KUNIT_EXPECT_TRUE
#define kunit_kzalloc(test, size, flags)	((void)(test), (void)(flags), calloc(1, size))
#define GFP_KERNEL				0
#define kunit_test_suite(suite)			const struct kunit_suite *kunit_suite = &(suite)
#define MODULE_DESCRIPTION(text)		const char description[] = text
#define MODULE_LICENSE(text)			const char license[] = text

#endif
