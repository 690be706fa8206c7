// Plugins that keep out of the bundle what libraries load at every start, though Reeve never uses it.
import { locales } from 'zod';

/** Import paths, as Nest and Express write them. */
const UNUSED_PARTS = [
  // The services read bodies themselves.
  /^(body-parser|multer)$/,
  // They have a transport of their own. Nest compares it with the gRPC server, so that one stays.
  /\/client-(grpc|kafka|mqtt|nats|redis|rmq|tcp)\.js$/,
  /\/server-(kafka|mqtt|nats|redis|rmq|tcp)\.js$/,
  // They have a logger of their own. This part of Nest's makes Node load all of `fetch`.
  /\/redact\.util\.js$/,
];
const TRIMMED_LIBRARY = /node_modules[\\/](@nestjs|express)[\\/]/;

export const withoutUnusedParts = {
  name: 'without-unused-parts',
  setup(build) {
    const empty = { path: 'empty', namespace: 'unused' };
    for (const filter of UNUSED_PARTS) {
      build.onResolve({ filter }, ({ importer }) =>
        TRIMMED_LIBRARY.test(importer) ? empty : null,
      );
    }
    build.onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: 'module.exports = {}' }));
  },
};

/** A team's modules get all of zod, half of which is translations. Each is read when it is called. */
export const withLazyLocales = {
  name: 'with-lazy-locales',
  setup(build) {
    const installed = "import { createRequire } from 'node:module';";
    const getters = Object.keys(locales).map((name) => {
      return `export const ${name} = () => createRequire(import.meta.url)('zod').locales.${name}();`;
    });
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: [installed, ...getters].join('\n'),
    }));
  },
};
