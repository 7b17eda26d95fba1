/** The fields of each kind, and the defaults that the API server gives them. */
export {
  builtinData,
  builtinStruct,
  existsIn,
  isNullable,
  isRequired,
  type BuiltinField,
  type BuiltinType,
  type ServedResource,
} from './builtin-data.js';
export { builtinShape, builtinShapeNamed, builtinTypeName } from './builtin.js';
export { Catalogue } from './catalogue.js';
export { crdOf } from './crd.js';
export { asDecoded, withStepDefaults } from './defaults/decoded.js';
export { schemaMismatches, withDefaults, type DefaultingOptions } from './defaults/index.js';
export { STAND_IN_CLUSTER_IP } from './defaults/network.js';
export { TOKEN_VOLUME, withAddedItemsLast } from './defaults/pod-admission.js';
export { APPARMOR_ANNOTATION, unmergeLabelKeys } from './defaults/pod-registry.js';
export { describeLifetime, droppedFields, type DroppedField } from './dropped-fields.js';
export { fittingShape, mismatches } from './mismatches.js';
export { preservesUnknownFields, propertiesOf, shapeOfSchema } from './openapi.js';
export { shapeOfResource } from './resource-shape.js';
export { ANY, isFreeForm, type Field, type ObjectShape, type Shape, type StringShape } from './shape.js';
export { definitionsOf, isCrd, type Definition } from './typescript/definitions.js';
export { GENERATED_HEADER, printModule } from './typescript/module.js';
export { pascalCase, propertyName, stringLiteral } from './typescript/text.js';
