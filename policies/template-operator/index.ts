import type { Policy } from 'vapc';
import { settle, type PackOptions } from '../support/options.js';
import { adoption, drift, finalizers, ownerLabel, strictLabel } from './rendered-objects.js';
import { defaults, type TemplateOperatorSettings } from './settings.js';
import { instances, targetNamespaces, templates } from './templates.js';
import { workloadTemplates } from './workload-templates.js';
import { writeScope } from './write-scope.js';

export type TemplateOperatorOptions = PackOptions<TemplateOperatorSettings>;

/** Keeps the tenants of Stakater's Template Operator v2 from using its broad rights on each other. */
export function templateOperator(options: TemplateOperatorOptions = {}): Policy[] {
  const settings = settle(defaults, options);
  return [
    writeScope,
    drift,
    strictLabel,
    finalizers,
    ownerLabel,
    adoption,
    workloadTemplates,
    instances,
    templates,
    targetNamespaces,
  ].map((make) => make(settings));
}

export default templateOperator();
