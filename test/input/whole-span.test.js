import test from 'ava';
import { parseDocuments } from '#base';

test("a document's own place is the same whether or not its parts have been looked up", (t) => {
  const endings = [
    'b: 1',
    'b: 1 # note',
    'b: 1\n# note',
    'b:',
    'b:\n  -',
    'b: [1,\n  2]',
    'b: |\n  x\n  y',
    'b: "x #y"',
    'b: &x c',
    'b: &x',
    'b: !!str',
  ];
  for (const text of endings.map((ending) => `# head\n\na: 0\n${ending}\n\n---\n# head\nc: 3\n${ending}`)) {
    const parsed = () => parseDocuments(text, 'a.yaml');
    const afterParts = parsed().map((document) => document.span(['b']) && document.span());
    t.deepEqual(
      parsed().map((document) => document.span()),
      afterParts,
      text,
    );
  }
});
