import test from 'ava';
import { parsePlainJson } from '#base';

test("a user agent's version does not send an event to the slow JSON reader, and a fraction does", (t) => {
  const event = { userAgent: 'kubectl/v1.34.3 (linux/amd64) kubernetes/df11db1', replicas: 3 };
  t.deepEqual(parsePlainJson(JSON.stringify(event)), event);
  for (const text of ['[1.0]', '{"a":-12.50}', '[0,3.0 ]', '{"a":\n\t100.000\n}', '[1.5e3]'])
    t.is(parsePlainJson(text), undefined, text);
});
