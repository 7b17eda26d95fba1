/** The generator's reader of Go source, on a package written for this test. */
import test from 'ava';
import { goPackages } from '../../scripts/k8s/go-source.js';
import { SourceSchemas } from '../../scripts/k8s/source-schemas.js';
import { makeProject } from '../support/project.js';

const TOYS = `package v1
import base "k8s.io/api/base/v1"
const GroupName = "toys.example.com"

// +enum
type Colour string
const (
  Red Colour = "Red"
  Blue = Colour(base.Blue)
)

// +structType=atomic
type Wheel struct {
  Side string \`json:"side"\`
}

type Kite struct {
  base.Named \`json:",inline"\`
  // +default=ref(Red)
  Colour *Colour \`json:"colour,omitempty"\`
  // +listType=map
  // +listMapKey=side
  Wheels []Wheel \`json:"wheels"\`
  Length base.Length \`json:"length,omitzero"\`
  Photo []byte \`json:"photo,omitempty"\`
  Hidden int32 \`json:"-"\`
}
`;
const BASE = `package v1
const Blue = "Blue"
type Named struct {
  Name string \`json:"name,omitempty"\`
}
type Length struct {
  Metres int64 \`json:"metres"\`
}
func (Length) OpenAPISchemaType() []string { return []string{"string"} }
`;

function read(t) {
  const root = makeProject(t, { 'api/toys/v1/types.go': TOYS, 'api/base/v1/types.go': BASE });
  const source = new SourceSchemas(goPackages(root));
  source.add('k8s.io/api/toys/v1.Kite');
  return source;
}

test('markers and constants become the schema that a server would publish', (t) => {
  const schemas = JSON.parse(JSON.stringify(read(t).schemas));
  t.deepEqual(schemas['io.k8s.api.toys.v1.Kite'].properties, {
    name: { type: 'string' },
    colour: { type: 'string', enum: ['Blue', 'Red'], default: 'Red' },
    wheels: {
      type: 'array',
      items: { $ref: '#/components/schemas/io.k8s.api.toys.v1.Wheel' },
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['side'],
    },
    length: { $ref: '#/components/schemas/io.k8s.api.base.v1.Length' },
    photo: { type: 'string', format: 'byte' },
  });
  t.is(schemas['io.k8s.api.toys.v1.Wheel']['x-kubernetes-map-type'], 'atomic');
  t.deepEqual(schemas['io.k8s.api.base.v1.Length'], {}, 'a type that writes its own JSON has no fields');
});

test('struct tags say which empty fields are sent', (t) => {
  t.like(Object.fromEntries(read(t).goStruct('k8s.io/api/toys/v1.Kite')), {
    colour: { kind: 'pointer', omitEmpty: true },
    wheels: { kind: 'slice', element: 'struct', omitEmpty: false },
    length: { kind: 'struct', omitEmpty: false, omitZero: true },
  });
});
