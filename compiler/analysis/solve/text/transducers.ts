/** Functions from text to text through which a regular language can be pulled back, so that tests on them stay exact. */
import { application, constant, type Operator, type Term } from '../logic/term.js';
import { codePointsOf, cutsOf, decidedOr, languageOf, stateAfter, type Language } from './language.js';
import { textOf } from './terms.js';

function transducer(name: string, compute: (text: string) => string, preimage: Operator['preimage']): Operator {
  const operator: Operator = {
    name,
    preimage,
    build([term]) {
      const text = textOf(term);
      return text === undefined ? application(operator, 'Text', [term!]) : constant(compute(text));
    },
  };
  return operator;
}

function caseChange(name: string, letters: string, change: (letter: string) => string): (term: Term) => Term {
  const changed = (character: string): string => (letters.includes(character) ? change(character) : character);
  const preimage = (language: Language): Language =>
    languageOf(`${language.name} after ${name}`, [...language.cuts, ...cutsOf(letters)], {
      start: decidedOr(language.start),
      step: (state, point) => decidedOr(stateAfter(language, state, changed(String.fromCodePoint(point)))),
      accepts: (state) => language.accepts(state),
    });
  const operator = transducer(name, (text) => Array.from(text, changed).join(''), preimage);
  return (term) => operator.build([term]);
}

const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';
export const lowerAscii = caseChange('lowerAscii', ALPHABET.toUpperCase(), (letter) => letter.toLowerCase());
export const upperAscii = caseChange('upperAscii', ALPHABET, (letter) => letter.toUpperCase());

/** The code points from `start` up to `end`, as far as the text has them. */
export function sliceOf(term: Term, start: number, end = Infinity): Term {
  const name = `substring(${start}, ${end})`;
  const preimage = (language: Language): Language =>
    languageOf<[number, number]>(`${language.name} after ${name}`, language.cuts, {
      start: [0, language.start],
      step([at, state], point) {
        if (at >= end) return language.accepts(state);
        return at < start ? [at + 1, state] : [end === Infinity ? at : at + 1, language.step(state, point)];
      },
      accepts: ([, state]) => language.accepts(state),
    });
  return transducer(name, (text) => [...text].slice(start, end).join(''), preimage).build([term]);
}

/** `text.split(separator)[index]`, or the empty text if there is no such piece. The separator is not empty. */
export function pieceOf(term: Term, separator: string, index: number): Term {
  const name = `split(${JSON.stringify(separator)})[${index}]`;
  // A state is the piece's number, the characters that may be the start of a separator, and the language's own state.
  const preimage = (language: Language): Language =>
    languageOf<[number, string, number]>(`${language.name} after ${name}`, [...language.cuts, ...cutsOf(separator)], {
      start: [0, '', language.start],
      step([piece, held, state], point) {
        const read = codePointsOf(held)
          .concat(point)
          .map((each) => String.fromCodePoint(each));
        if (read.join('') === separator) return piece === index ? language.accepts(state) : [piece + 1, '', state];
        let released = '';
        while (!separator.startsWith(read.join(''))) released += read.shift()!;
        const next = piece === index ? decidedOr(stateAfter(language, state, released)) : state;
        return typeof next === 'boolean' ? next : [piece, read.join(''), next];
      },
      accepts: ([piece, held, state]) => language.accepts(piece === index ? stateAfter(language, state, held) : state),
    });
  return transducer(name, (text) => text.split(separator)[index] ?? '', preimage).build([term]);
}
