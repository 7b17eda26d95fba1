/** The coverage as one page that needs no script and loads nothing. */
import { displayPath, type Span } from '#base';
import { shortened, type SourceText } from '../source-text.js';
import { columnsOf, describeLack, describeTally, isCovered, talliesOf } from './coverage.js';
import type { ConditionCoverage, ExpressionCoverage, PolicyCoverage, CoverageTally, FixtureVisit } from './coverage.js';

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --good: #1a7f37; --bad: #cf222e; --mark: #ffd33d66; --soft: #8881; }
@media (prefers-color-scheme: dark) { :root { --good: #3fb950; --bad: #ff7b72; --mark: #bb800966; } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 78rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 3rem; border-bottom: 1px solid var(--line); } h3 { margin: 0 0 .5rem; } h4 { margin: .5rem 0 .2rem; }
small, .number { opacity: .7; font-weight: normal; } .number { user-select: none; }
table { border-collapse: collapse; margin: .5rem 0; } article table { width: 100%; }
th, td { text-align: left; padding: .2rem 1.5rem .2rem 0; border-bottom: 1px solid var(--line); vertical-align: top; }
article { border: 1px solid var(--line); border-radius: 6px; padding: 1rem; margin: 1rem 0; }
.sides > div { min-width: 0; }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)); gap: 0 1rem; }
pre, code { font: 13px/1.5 ui-monospace, monospace; overflow-wrap: anywhere; }
pre { background: var(--soft); padding: .5rem; margin: 0; overflow-x: auto; }
mark { background: var(--mark); color: inherit; } .good { color: var(--good); } .bad { color: var(--bad); }
td.good, td.bad { white-space: nowrap; } summary { cursor: pointer; } meter { margin-right: .5rem; }`;

const RULE_RESULTS = { true: 'passes', false: 'fails', error: 'is an error', value: 'uses it' };
const STEP_RESULTS = { ...RULE_RESULTS, true: 'changes', false: 'leaves' };
const LONGEST_CONDITION = 200;

/** Markup. Anything else that is put into a template is text, and is escaped. */
class Html {
  constructor(readonly text: string) {}
}

type Content = Html | string | number | readonly Content[];

function markup(parts: TemplateStringsArray, ...values: Content[]): Html {
  const render = (value: Content = ''): string => {
    if (value instanceof Html) return value.text;
    return typeof value === 'object'
      ? value.map(render).join('')
      : String(value).replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
  };
  return new Html(parts.map((part, index) => part + render(values[index])).join(''));
}

export function coveragePage(policies: readonly PolicyCoverage[], sources: SourceText): string {
  const columns = columnsOf(policies);
  const cells = (part: readonly PolicyCoverage[]): Html[] =>
    columns.map((column) => tallyCell(talliesOf(part)[column]));
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Policy coverage</title><style>${new Html(STYLE)}</style></head><body>
<h1>Policy coverage</h1>
<p>A rule or a condition is covered once the fixtures have made it both true and false, and a step once it has both changed an object and left one. Those that are not are <mark>marked</mark>.</p>
<table><tr><th>Policy</th>${columns.map((column) => markup`<th>${column[0]!.toUpperCase()}${column.slice(1)}</th>`)}</tr>
${policies.map((each) => markup`<tr><td><a href="#${each.policy}">${each.policy}</a></td>${cells([each])}</tr>\n`)}
<tr><th>All</th>${cells(policies)}</tr></table>
${policies.map(
  ({ policy, source, expressions }) => markup`<h2 id="${policy}">${policy} <small>${placeOf(source)}</small></h2>
${expressions.map((expression) => article(expression, sources))}`,
)}</body></html>
`.text;
}

function tallyCell(tally: CoverageTally): Html {
  const { covered, total } = tally;
  return markup`<td class="${covered === total ? 'good' : 'bad'}"><meter value="${total === 0 ? 1 : covered / total}"></meter>${describeTally(tally)}</td>`;
}

function article(expression: ExpressionCoverage, sources: SourceText): Html {
  const { role, name, cel, source, conditions, visits, whenTrue, whenFalse, highestCost } = expression;
  const [yes, no] = role === 'step' ? ['changes', 'leaves'] : ['true', 'false'];
  const figures =
    role === 'variable'
      ? ''
      : ` · ${yes} in ${whenTrue}, ${no} in ${whenFalse} · cost at most ${highestCost.toLocaleString('en')} on these fixtures`;
  const lacking = conditions.filter((condition) => !isCovered(condition)).map((condition) => condition.source);
  return markup`<article><h3><small>${role}</small> ${name} <small>${placeOf(source)}${figures}</small></h3>
<div class="sides"><div><h4>TypeScript</h4><pre>${listing(source, lacking, sources)}</pre></div><div><h4>CEL</h4><pre>${cel}</pre></div></div>
${conditions.length === 0 ? '' : markup`<table><tr><th>Condition</th><th>Line</th><th>True</th><th>False</th><th></th></tr>${conditions.map((condition) => conditionRow(condition, source.file, sources))}</table>`}
<details><summary>${visits.length === 1 ? '1 fixture reaches' : `${visits.length} fixtures reach`} it</summary><ul>${visits.map((visit) => visitItem(visit, role))}</ul></details></article>
`;
}

function conditionRow(condition: ConditionCoverage, file: string, sources: SourceText): Html {
  const [written = '', cel = ''] = [sources.at(condition.source), condition.cel].map((text) =>
    shortened(text, LONGEST_CONDITION),
  );
  const status = isCovered(condition)
    ? markup`<td class="good">covered</td>`
    : markup`<td class="bad">${describeLack(condition)}</td>`;
  const asCel = written === cel ? '' : markup`<br><small><code>${cel}</code></small>`;
  return markup`<tr><td><code>${written}</code>${asCel}</td><td>${condition.source.file === file ? (condition.source.line ?? '') : placeOf(condition.source)}</td><td>${condition.whenTrue}</td><td>${condition.whenFalse}</td>${status}</tr>\n`;
}

function visitItem({ fixture, span, result }: FixtureVisit, role: ExpressionCoverage['role']): Html {
  const verdict =
    role === 'when' && result !== 'error' ? result : (role === 'step' ? STEP_RESULTS : RULE_RESULTS)[result];
  return markup`<li>${fixture}: <b>${verdict}</b> <small>${placeOf(span)}</small></li>`;
}

/** The whole lines of a span, with the parts that lie in `marks` marked. */
function listing(
  { file, line: first = 1, endLine = first }: Span,
  marks: readonly Span[],
  sources: SourceText,
): Html[] {
  const lines = sources.linesOf(file).slice(first - 1, endLine);
  const indent = Math.min(...lines.filter((text) => text.trim() !== '').map((text) => text.search(/\S/)));
  return lines.map((text, index) => {
    const number = first + index;
    const marked = new Array<boolean>(text.length).fill(false);
    for (const { file: other, line = 0, column = 1, endLine: last = line, endColumn = text.length + 1 } of marks) {
      if (other === file && line <= number && number <= last)
        marked.fill(
          true,
          line === number ? column - 1 : text.search(/\S/),
          last === number ? endColumn - 1 : undefined,
        );
    }
    const starts = marked.flatMap((isMarked, at) =>
      at === indent || (at > indent && isMarked !== marked[at - 1]) ? [at] : [],
    );
    const pieces = starts.map((start, at) => {
      const piece = text.slice(start, starts[at + 1]);
      return marked[start] ? markup`<mark>${piece}</mark>` : piece;
    });
    return markup`<span class="number">${String(number).padStart(3)} </span>${pieces}\n`;
  });
}

function placeOf({ file, line }: Span): string {
  return [displayPath(file), line].filter(Boolean).join(':');
}
