<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="throws an error" time="0.001257" classname="test"/>
	<testsuite name="sums" time="0.001941" disabled="0" errors="0" tests="4" failures="1" skipped="2">
		<testcase name="adds #1" time="0.000113" classname="test"/>
		<testsuite name="deep" time="0.000631" disabled="0" errors="0" tests="1" failures="1" skipped="0">
			<testcase name="bad" time="0.000526" classname="test" failure="1 == 2">
				<failure type="testCodeFailure" message="1 == 2">
[Error [ERR_TEST_FAILURE]: 1 == 2] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 1 == 2
      at TestContext.&lt;anonymous> (/project/a.test.js:6:51) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: '=='
  }
}
				</failure>
			</testcase>
		</testsuite>
		<testcase name="later" time="0.000116" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="some day" time="0.000058" classname="test">
			<skipped type="todo" message="true"/>
		</testcase>
	</testsuite>
	<!-- tests 5 -->
	<!-- suites 2 -->
	<!-- pass 2 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 112.220747 -->
</testsuites>
