export { convertTaskTree, type TreeTask } from './convert';
