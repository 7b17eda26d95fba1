/** Reads OLD and NEW, each of which is a path, `REVISION:PATH` or a git revision. */
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { InputError, STDIN, VapcError, type Diagnostic, type Span } from '#base';
import { TARGETS } from '#targets';
import type { LoadOptions, PolicySet } from '#analysis/project';

interface Side {
  readonly revision?: string;
  readonly path?: string;
}

/** Reads the policies at a path. For a revision, the path is in a checkout that lasts only as long as the call. */
export type SideReader = (path: string, options: LoadOptions) => Promise<PolicySet>;

export async function loadSides(
  old: string,
  next: string,
  options: LoadOptions,
  load: SideReader,
): Promise<[PolicySet, PolicySet]> {
  if (old === STDIN && next === STDIN) {
    throw new InputError({ id: 'usage', message: 'standard input can be read only once, but `-` is given twice' });
  }
  const [a, b] = [sideOf(old), sideOf(next)];
  const sets: [PolicySet, PolicySet] = [
    await loadSide(a, b.path, options, load),
    await loadSide(b, a.path, options, load),
  ];
  const empty = [old, next].filter((_, i) =>
    [sets[i]!, sets[i]!.mutating].every(({ policies, bindings }) => policies.length + bindings.length === 0),
  );
  const problem = {
    id: 'no-policies' as const,
    message: `there is no ${TARGETS.map(({ policyKind }) => policyKind).join(' or ')} in ${empty.join(' or ')}`,
  };
  if (empty.length === 2) throw new InputError(problem);
  if (empty.length === 1) options.warn?.({ ...problem, severity: 'warning' });
  return sets;
}

function sideOf(argument: string): Side {
  if (argument === STDIN || existsSync(argument)) return { path: argument };
  const [revision = '', path] = argument.split(/:(.*)/s);
  if (git(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{tree}`]) !== undefined) {
    return { revision, path: path === '' ? '.' : path };
  }
  throw new InputError({
    id: 'unreadable',
    message: `\`${argument}\` is neither a file, a directory nor a git revision`,
    help: 'give a path, a revision such as `origin/main`, or both as `origin/main:policies`',
  });
}

async function loadSide(
  { revision, path }: Side,
  otherPath: string | undefined,
  options: LoadOptions,
  load: SideReader,
): Promise<PolicySet> {
  if (revision === undefined) return load(path!, options);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'vapc-diff-')));
  const tree = join(scratch, 'tree');
  try {
    const root = checkOut(revision, scratch, tree);
    const inTree = (file: string): string => join(tree, relative(root, resolve(file)));
    const wanted = path ?? otherPath;
    const found = (wanted ? [wanted] : ['policies', 'emitted', '.']).map(inTree).find((file) => existsSync(file));
    const defaultsRoot = inTree(options.root ?? '.');
    if (found && `${found}${sep}`.startsWith(`${tree}${sep}`)) return await load(found, { ...options, defaultsRoot });
    throw new InputError({ id: 'unreadable', message: `revision \`${revision}\` has no \`${wanted ?? '.'}\`` });
  } catch (error) {
    throw error instanceof VapcError ? inRevision(error, tree, revision) : error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Writes the whole revision, since policies import their neighbours, and gives the working tree's root. */
function checkOut(revision: string, scratch: string, tree: string): string {
  const root = git(['rev-parse', '--show-toplevel']);
  // An index of its own leaves the repository as it is.
  const surroundings = { cwd: root, env: { ...process.env, GIT_INDEX_FILE: join(scratch, 'index') } };
  const steps = [
    ['read-tree', '--no-sparse-checkout', '--end-of-options', revision],
    ['checkout-index', '--all', `--prefix=${tree}/`],
  ];
  if (root === undefined || steps.some((step) => git(step, surroundings) === undefined)) {
    throw new InputError({ id: 'unreadable', message: `git cannot check out \`${revision}\`` });
  }
  for (let directory = process.cwd(); directory.startsWith(resolve(root)); directory = dirname(directory)) {
    const [installed, link] = [directory, join(tree, relative(root, directory))].map((at) => join(at, 'node_modules'));
    if (existsSync(installed!) && existsSync(dirname(link!)) && !existsSync(link!))
      symlinkSync(installed!, link!, 'junction');
    if (directory === dirname(directory)) break;
  }
  return root;
}

function git(
  args: readonly string[],
  surroundings: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): string | undefined {
  const { status, stdout } = spawnSync('git', args, { ...surroundings, encoding: 'utf8' });
  return status === 0 ? stdout.trimEnd() : undefined;
}

/** The checkout is gone by the time an error is shown, so its files are named as git names them. */
function inRevision({ diagnostics }: VapcError, tree: string, revision: string): InputError {
  const renamed = (span?: Span): Span | undefined =>
    span && resolve(span.file).startsWith(tree) ? { ...span, file: `${revision}:${relative(tree, span.file)}` } : span;
  return new InputError(
    diagnostics.map((diagnostic): Diagnostic => ({
      ...diagnostic,
      span: renamed(diagnostic.span),
      notes: diagnostic.notes?.map((note) => ({ ...note, span: renamed(note.span) })),
    })),
  );
}
