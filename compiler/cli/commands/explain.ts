import type { Command } from 'commander';
import type { SubjectOptions } from '../../commands/build/subject.js';
import { displayPath } from '../../base/diagnostics/paths.js';
import { outputOption } from '../options.js';
import { painterFor, printResult } from '../terminal.js';

interface Options extends SubjectOptions {
  readonly output: 'text' | 'json';
}

const collect = (path: string, earlier: readonly string[] = []): string[] => [...earlier, path];

export function define(command: Command): void {
  command
    .argument(
      '<request>',
      "a file with a fixture, a review or an object to create (- is stdin); FILE:LINE; or a fixture's name",
    )
    .option('-t, --name <text>', 'the request with this in its name, where the file has several')
    .option('--as <identity>', "who asks, as in a fixture: 'serviceaccount ns/name'")
    .option('-p, --policies <path>', "policies as YAML or TypeScript, in place of the project's (repeatable)", collect)
    .option('-c, --cluster <path>', 'more Namespaces, params, RBAC and CRDs (repeatable)', collect)
    .addOption(outputOption(['text', 'json']))
    .action(async (input: string, options: Options) => {
      const [
        { findSubject },
        { completedIfWritten },
        { admissionOf, reliesOnDefaults },
        { explain },
        { explanationText },
      ] = await Promise.all([
        import('../../commands/build/subject.js'),
        import('../../analysis/fixtures/complete.js'),
        import('../../analysis/project/policy-set.js'),
        import('../../analysis/prove/explain/explain.js'),
        import('../../analysis/prove/explain/text.js'),
      ]);
      const { set, request, cluster } = await findSubject(input, options);
      const admission = admissionOf(set, cluster);
      const sent = reliesOnDefaults(set) ? completedIfWritten(request, admission.cluster) : request;
      const explanation = explain(set, admission, sent);
      const withShortPaths = (key: string, value: unknown): unknown =>
        key === 'file' && typeof value === 'string' ? displayPath(value) : value;
      printResult(
        options.output === 'json'
          ? JSON.stringify(explanation, withShortPaths, 2)
          : explanationText(request, explanation, painterFor(process.stdout)),
      );
    });
}
