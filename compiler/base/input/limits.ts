/** The most that is read at once: a whole file, or one line of JSON Lines. The server takes 3 MiB a request. */
export const MAX_TEXT_BYTES = 128 * 2 ** 20;

/** The server takes objects 10,000 levels deep, and a review or a List wraps a few more around them. */
export const MAX_JSON_DEPTH = 10_100;

/** The YAML parser recurses. A document that is written as JSON has JSON's limit, in any file. */
export const MAX_YAML_DEPTH = 1000;

/** How many values the aliases of one file may add to it. kubectl stops at about 400,000. */
export const MAX_ALIASED_VALUES = 1_000_000;
