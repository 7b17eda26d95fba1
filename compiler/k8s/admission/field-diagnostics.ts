import { describePath, type DiagnosticId, type Part, type Path, type Problem, type Span } from '#base';
import type { FieldProblem } from './structure.js';

/** A field's problem at its place in the file. `subject` names the object, as in "policy `p`". */
export function locateProblem(
  { path, message, help, cel }: FieldProblem,
  context: { readonly id: DiagnosticId; readonly subject: string; span(path: Path, part?: Part): Span },
): Problem {
  const part = cel?.start === undefined ? undefined : { start: cel.start, end: cel.end };
  return {
    id: cel ? 'bad-expression' : context.id,
    message: [context.subject, describePath(path), message].filter(Boolean).join(': '),
    span: context.span(path, message === 'unknown field' ? 'key' : part),
    ...(help !== undefined && { help }),
  };
}
