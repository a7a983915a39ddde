// Records, for salve, where this process ran and what its code required.
'use strict';
const { appendFileSync, realpathSync } = require('fs');
const log = require('path').join(__dirname, `${process.pid}-${Date.now()}.log`);

// Each line is a file that was run or required, after the file that required it.
function record(pairs) {
  try {
    appendFileSync(log, pairs().map((pair) => pair.join('\t') + '\n').join(''));
  } catch (_) {
    // The tests must not fail for this.
  }
}

record(() => [['cwd', process.cwd()]]);
record(() => [['main', realpathSync(process.argv[1])]]);
process.on('exit', () =>
  record(() => {
    const pairs = [];
    for (const parent of Object.values(require.cache)) {
      if (parent && parent.filename && !/[\\/]node_modules[\\/]/.test(parent.filename)) {
        for (const child of parent.children || []) pairs.push([parent.filename, child.filename]);
      }
    }
    return pairs;
  }),
);
