/** Each built-in kind as a value and a type, and the types inside them. */
export * from './kinds.gen.js';
