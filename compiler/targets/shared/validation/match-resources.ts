import { refuseDuplicates, type Field } from './field.js';
import { checkSelector, pathSegmentProblems } from './metadata.js';

export function checkMatchResources(match: Field): void {
  match.child('matchPolicy').allowOneOf(['Equivalent', 'Exact']);
  checkSelector(match.child('namespaceSelector'));
  checkSelector(match.child('objectSelector'));
  match.child('resourceRules').items.forEach(checkRule);
  match.child('excludeResourceRules').items.forEach(checkRule);
}

function checkRule(rule: Field): void {
  const names = rule.child('resourceNames').items;
  for (const name of names) name.invalid(pathSegmentProblems(name.text));
  refuseDuplicates(names);

  for (const operation of wildcardList(rule.child('operations'), '*', 'operations')) {
    operation.requireOneOf(['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE']);
  }
  wildcardList(rule.child('apiGroups'), '*', 'API groups');
  for (const version of wildcardList(rule.child('apiVersions'), '*', 'API versions')) {
    if (version.text === '') version.required();
  }
  checkResources(rule.child('resources'));
  rule.child('scope').allowOneOf(['*', 'Cluster', 'Namespaced']);
}

/** The items of a list that may not be empty, and in which the wildcard stands alone. */
function wildcardList(list: Field, wildcard: string, what: string): Field[] {
  const { items } = list;
  if (items.length === 0) list.required();
  if (items.length > 1 && items.some(({ text }) => text === wildcard)) {
    list.invalid(`if '${wildcard}' is present, must not specify other ${what}`);
  }
  return items;
}

/** The server finds an overlap only where the wildcard comes first. */
function checkResources(resources: Field): void {
  const earlier = new Set<string>();
  let lastWhole = '*';
  for (const item of wildcardList(resources, '*/*', 'resources')) {
    const { text } = item;
    const slash = text.indexOf('/');
    if (text === '') item.required();
    else if (slash < 0) lastWhole = text;
    else {
      const wildcards = [`${text.slice(0, slash)}/*`, `*${text.slice(slash)}`].filter((other) => earlier.has(other));
      item.invalid(wildcards.map((wildcard) => `if '${wildcard}' is present, must not specify ${text}`));
    }
    earlier.add(text);
  }
  if (earlier.has('*') && lastWhole !== '*') {
    resources.invalid("if '*' is present, must not specify other resources without subresources");
  }
}
