import { hasErrors, type Diagnostic } from '../diagnostics/diagnostic.js';
import { renderDiagnostic } from '../diagnostics/render.js';
import { countOf, diagnosticsOf, displaySpan, type Report, type TestCase } from './report.js';

type Attributes = Readonly<Record<string, string | number | undefined>>;

export function junitReport(report: Report): string {
  const cases = [...(report.cases ?? []), ...casesForDiagnostics(report)];
  const suites = new Map<string, TestCase[]>(cases.map(({ suite }) => [suite, []]));
  for (const testCase of cases) suites.get(testCase.suite)?.push(testCase);

  const children = [...suites].flatMap(([name, members]) =>
    parent('testsuite', { name, ...totals(members) }, members.flatMap(caseElement)),
  );
  const root = parent('testsuites', { name: `vapc ${report.command}`, ...totals(cases) }, children);
  return `${['<?xml version="1.0" encoding="UTF-8"?>', ...root].join('\n')}\n`;
}

/** JUnit knows only cases. Readers take a report with none for a broken one, so a clean run has one that passes. */
function casesForDiagnostics({ command, diagnostics, cases = [] }: Report): TestCase[] {
  const suite = `vapc ${command}`;
  if (cases.length === 0 && diagnostics.length === 0) return [{ suite, name: command, status: 'passed' }];
  return diagnostics.map((diagnostic) => ({
    suite,
    name: `${diagnostic.id}: ${firstLine(diagnostic)}`,
    status: hasErrors([diagnostic]) ? 'failed' : 'passed',
    span: diagnostic.span,
    diagnostics: [diagnostic],
  }));
}

function totals(cases: readonly TestCase[]): Attributes {
  return { tests: cases.length, failures: countOf(cases, 'failed'), errors: 0, skipped: countOf(cases, 'skipped') };
}

function caseElement(testCase: TestCase): string[] {
  const { suite, name, status, span, reason } = testCase;
  const diagnostics = diagnosticsOf(testCase);
  const [first] = diagnostics;
  const text = diagnostics.map((diagnostic) => renderDiagnostic(diagnostic)).join('\n\n');
  const children: string[] = [];
  if (status === 'skipped') children.push(leaf('skipped', { message: reason }));
  if (first && status === 'failed') children.push(leaf('failure', { message: firstLine(first), type: first.id }, text));
  else if (first) children.push(leaf('system-out', {}, text));

  const { file, line } = span ? displaySpan(span) : {};
  return parent('testcase', { name, classname: suite, file, line }, children);
}

function firstLine({ message }: Diagnostic): string {
  return message.split('\n', 1).join('');
}

function parent(name: string, attributes: Attributes, children: readonly string[]): string[] {
  if (children.length === 0) return [leaf(name, attributes)];
  return [`<${name}${attributeList(attributes)}>`, ...children.map((child) => `  ${child}`), `</${name}>`];
}

function leaf(name: string, attributes: Attributes, text?: string): string {
  const open = `<${name}${attributeList(attributes)}`;
  return text === undefined ? `${open}/>` : `${open}>${escape(text, /[&<>\r]/g)}</${name}>`;
}

function attributeList(attributes: Attributes): string {
  return Object.entries(attributes)
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escape(String(value), /[&<>"\t\n\r]/g)}"`))
    .join('');
}

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** XML 1.0 cannot hold these characters, not even as references. */
const NOT_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function escape(text: string, special: RegExp): string {
  return text
    .replace(NOT_XML, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(special, (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`);
}
