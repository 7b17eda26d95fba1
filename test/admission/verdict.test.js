import test from 'ava';
import { admissionWith, annotations, binding, cart, denial, named, policy, requestFor } from './support.js';

const FAILURE = 'validation.policy.admission.k8s.io/validation_failure';
const OUT_OF_BUDGET = 'validation failed due to running out of cost budget, no further validation rules will be run';

const admit = (spec, cartSpec = {}, actions = ['Deny']) =>
  admissionWith([policy(spec), binding({ validationActions: actions })]).admit(requestFor(cart(cartSpec)));

test('an admitted request has a bare response', (t) => {
  t.deepEqual(admit({ validations: ['true'] }), { uid: 'u', allowed: true });
});

test('the first rule that fails gives the status, with its reason', (t) => {
  for (const [reason, code] of [
    [undefined, 422],
    ['Forbidden', 403],
    ['RequestEntityTooLarge', 413],
  ]) {
    const validations = ['true', { expression: 'false', message: ' no \n', reason }, 'false'];
    const message = "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no";
    t.deepEqual(admit({ validations }).status, { code, reason: reason ?? 'Invalid', message });
  }
});

test('with no message, the expression is quoted', (t) => {
  t.is(denial(admit({ validations: ['  1 >\n2\n'] })), 'failed expression: 1 >\n2');
});

test('an evaluated message is used unless it fails, is blank, has a line break or is too long', (t) => {
  const validations = [{ expression: 'false', message: 'fixed', messageExpression: 'string(object.spec.m)' }];
  const messageFor = (m) => denial(admit({ validations }, m === undefined ? {} : { m }));
  t.is(messageFor('\u0085 own\n'), 'own');
  t.is(messageFor('é'.repeat(2560)).length, 2560);
  for (const m of [undefined, ' ', 'a\nb', 'é'.repeat(2561)]) t.is(messageFor(m), 'fixed');
});

test('an error denies as Invalid under Fail, and only its own rule is skipped under Ignore', (t) => {
  const validations = [{ expression: 'object.spec.n > 1', reason: 'Forbidden' }, 'false'];
  const response = admit({ validations });
  t.is(denial(response), "expression 'object.spec.n > 1' resulted in error: no such key: n");
  t.is(response.status.code, 422);
  t.is(denial(admit({ validations, failurePolicy: 'Ignore' })), 'failed expression: false');
});

test('a policy with no binding, and a binding with no policy, decide nothing', (t) => {
  t.true(admissionWith([policy(), binding({ policyName: 'other' })]).admit(requestFor(cart())).allowed);
});

test('each binding applies its own actions', (t) => {
  const objects = [policy(), binding({ name: 'soft', validationActions: ['Warn'] }), binding({ name: 'hard' })];
  const { status, warnings } = admissionWith(objects).admit(requestFor(cart()));
  t.regex(status.message, /with binding 'hard'/);
  t.deepEqual(warnings, [
    "Validation failed for ValidatingAdmissionPolicy 'p' with binding 'soft': failed expression: false",
  ]);
});

const warningsFor = (messages) =>
  admit({ validations: messages.map((message) => ({ expression: 'false', message })) }, {}, ['Warn']).warnings;

test('equal warnings come once, and one with a control character is lost', (t) => {
  t.deepEqual(
    warningsFor(['a', 'b\tc', 'a', 'd']).map((text) => text.at(-1)),
    ['a', 'd'],
  );
  t.deepEqual(admit({ validations: ['1 >\n2'] }, {}, ['Warn']), { uid: 'u', allowed: true });
});

test('past 4096 characters of warnings, each is cut to 256 and the last are dropped', (t) => {
  const lengths = (count, length) =>
    warningsFor(Array.from({ length: count }, (_, i) => `${i}`.padEnd(length, '.'))).map((text) => text.length);
  t.deepEqual(lengths(2, 1900), [1970, 1970]);
  t.deepEqual(lengths(30, 1900), Array(16).fill(256));
});

test('Audit records the first failure only, as Go writes JSON', (t) => {
  t.deepEqual(admit({ validations: ['true', '2 < 1', 'false'] }, {}, ['Audit']), {
    uid: 'u',
    allowed: true,
    auditAnnotations: {
      [FAILURE]:
        '[{"message":"failed expression: 2 \\u003c 1","policy":"p","binding":"b","expressionIndex":1,"validationActions":["Audit"]}]',
    },
  });
});

test('audit annotations are trimmed, cut at 10 KiB, and left out when null or blank', (t) => {
  const values = { text: '" a "', none: 'null', blank: '" "', long: 'string(object.spec.m)' };
  const response = admit({ validations: [], auditAnnotations: annotations(values) }, { m: `x${'é'.repeat(6000)}` });
  t.deepEqual(response.auditAnnotations, { 'p/text': 'a', 'p/long': `x${'é'.repeat(5119)}\ufffd` });
});

test('an annotation that fails denies even under Warn, unless errors are ignored', (t) => {
  const spec = { validations: [], auditAnnotations: annotations({ a: 'authorizer.path("/").check("get").reason()' }) };
  t.regex(denial(admit(spec, {}, ['Warn'])), /resulted in error: no such attribute\(s\): authorizer$/);
  t.true(admit({ ...spec, failurePolicy: 'Ignore' }).allowed);
});

test('a false condition outweighs an error, and errors are listed together', (t) => {
  const failing = { a: 'object.a == 1', b: 'object.b == 1' };
  t.true(admit({ matchConditions: named({ ...failing, c: 'false' }) }).allowed);
  t.true(admit({ matchConditions: named(failing), failurePolicy: 'Ignore' }).allowed);
  t.is(
    denial(admit({ matchConditions: named(failing) })),
    "[expression 'object.a == 1' resulted in error: no such key: a, expression 'object.b == 1' resulted in error: no such key: b]",
  );
  t.is(admit({ matchConditions: named(failing) }, {}, ['Warn']).warnings.length, 1);
});

test('a variable is evaluated only when it is used, and its error names it', (t) => {
  const variables = named({ n: 'object.spec.n', twice: 'variables.n * 2' });
  t.true(admit({ variables, validations: ['true', 'variables.twice > 0 || true'] }).allowed);
  t.true(admit({ variables, validations: ['variables.twice == 4'] }, { n: 2 }).allowed);
  t.regex(
    denial(admit({ variables, validations: ['variables.twice > 0'] })),
    /: composited variable "twice" fails to evaluate: composited variable "n" fails to evaluate: no such key: n$/,
  );
});

test('a message cannot reach the authorizer through a variable', (t) => {
  const variables = named({ may: 'authorizer.path("/x").check("get").allowed()' });
  const validations = [{ expression: 'variables.may', message: 'fixed', messageExpression: 'string(variables.may)' }];
  t.is(denial(admit({ variables, validations })), 'fixed');
});

// On TEXT this costs a little over 900,000.
const COSTLY = 'object.spec.text.contains(object.spec.text)';
const TEXT = { text: 'x'.repeat(9500) };
const times = (count, item) => Array(count).fill(item);
const numbered = (items) => Object.fromEntries(items.map((item, index) => [`k${index}`, item]));

test('one expression may cost a million', (t) => {
  t.true(admit({ validations: [COSTLY] }, TEXT).allowed);
  t.regex(denial(admit({ validations: [COSTLY] }, { text: 'x'.repeat(10_000) })), /actual cost limit exceeded$/);
});

test("a binding's validations may cost ten million, and passing that replaces all else", (t) => {
  t.true(admit({ validations: times(11, COSTLY) }, TEXT).allowed);
  t.is(denial(admit({ validations: ['false', ...times(12, COSTLY)] }, TEXT)), OUT_OF_BUDGET);
  t.true(admit({ validations: ['false', ...times(12, COSTLY)], failurePolicy: 'Ignore' }, TEXT).allowed);
});

test('a variable is paid for once by the validations, and again by the messages', (t) => {
  const variables = named({ v: COSTLY });
  t.true(admit({ variables, validations: times(20, 'variables.v') }, TEXT).allowed);
  const validations = [{ expression: 'variables.v', messageExpression: 'string(variables.v)' }, ...times(10, COSTLY)];
  t.is(denial(admit({ variables, validations }, TEXT)), `failed messageExpression: ${OUT_OF_BUDGET}`);
});

test('match conditions may cost two and a half million', (t) => {
  const withConditions = (count) => ({ matchConditions: named(numbered(times(count, COSTLY))), validations: ['true'] });
  t.true(admit(withConditions(2), TEXT).allowed);
  t.is(denial(admit(withConditions(3), TEXT)), OUT_OF_BUDGET);
});

test('audit annotations have a budget of their own', (t) => {
  const withAnnotations = (count) => ({
    validations: times(11, COSTLY),
    auditAnnotations: annotations(numbered(times(count, `string(${COSTLY})`))),
  });
  t.true(admit(withAnnotations(11), TEXT).allowed);
  const response = admit(withAnnotations(12), TEXT);
  t.is(denial(response), OUT_OF_BUDGET);
  t.is(response.auditAnnotations, undefined);
});
