import { describePath, PolicyError, type Path, type Span } from '#base';
import { spanOfProperty } from '#language/load';
import { expressionAt, type CompiledPolicy } from '../compiled.js';
import { placeOfPath } from '../manifest-expressions.js';
import { targetOf } from '../registry.js';

/** Throws if the API server would refuse to create the manifests. Each problem points into the TypeScript. */
export function throwServerRefusals(compiled: CompiledPolicy): void {
  const { definition, manifest, bindings, kubernetes } = compiled;
  const target = targetOf(manifest);
  const spanOf = (path: Path): Span => {
    const place = placeOfPath(manifest, path);
    return (place && expressionAt(compiled, place)?.source) ?? spanOfProperty(definition, String(path[1]));
  };
  const problems = [
    ...target.validatePolicy(manifest, kubernetes).map((problem) => ({ ...problem, span: spanOf(problem.path) })),
    ...bindings
      .flatMap((binding) => target.validateBinding(binding, kubernetes))
      .map((problem) => ({ ...problem, span: spanOfProperty(definition, 'bindings') })),
  ];
  if (problems.length === 0) return;
  throw new PolicyError(
    problems.map(({ path, message, span }) => ({
      id: 'invalid',
      message: `the API server would refuse ${describePath(path)}: ${message}`,
      span,
    })),
  );
}
