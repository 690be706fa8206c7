import { scriptInput } from '../lib/script';
import { launch } from './dbos';

await launch(scriptInput<string>(), 'worker');
process.send!('ready');
