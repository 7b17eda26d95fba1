import {
  DEFAULT_KUBERNETES,
  newerReleaseWarning,
  OLDEST_KUBERNETES,
  parseKubernetesVersion,
  type KubernetesVersion,
} from '#k8s/api';
import { InvalidArgumentError, Option } from './commander.js';
import { printWarning } from './terminal.js';

/** The options that every command has. */
export interface CommonOptions {
  readonly kubernetes?: KubernetesVersion;
}

export function kubernetesOption(): Option {
  const defaults = `${OLDEST_KUBERNETES} for what vapc compiles, ${DEFAULT_KUBERNETES} for CEL that it reads`;
  return new Option('--kubernetes <version>', `the target version (default: ${defaults})`).argParser((text) => {
    const version = parseKubernetesVersion(text);
    if (version === undefined) throw new InvalidArgumentError(`Give a version from ${OLDEST_KUBERNETES} up.`);
    const warning = newerReleaseWarning(text, '--kubernetes');
    if (warning) printWarning(warning);
    return version;
  });
}

/** `--output`, whose first format is the default. */
export function outputOption(formats: readonly [string, ...string[]]): Option {
  return new Option('-o, --output <format>', 'the form of the result').choices(formats).default(formats[0]);
}

/** The parser of a flag that can be repeated. */
export const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];
