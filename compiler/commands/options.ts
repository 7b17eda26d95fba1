import type { Diagnostic } from '#base';

/** The options that every command has. */
export interface CommandOptions {
  /** A release, such as `'1.35'`. */
  readonly kubernetes?: string;
  /** Hears each warning about the input when it arises. The command line prints these to stderr. */
  readonly onWarning?: (warning: Diagnostic) => void;
  /** Hears what a long command is working on. */
  readonly onProgress?: (text: string) => void;
  /** Hears what a kubeconfig's credential plugin prints to stderr, such as a link to sign in with, as it comes. */
  readonly onPluginOutput?: (text: string) => void;
}

/** The options of the commands that work on a project. */
export interface ProjectCommandOptions extends CommandOptions {
  /** The directory with `vapc.config.ts` and `policies/`. The working directory unless given. */
  readonly root?: string;
}
