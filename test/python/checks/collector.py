# RUN: %check_tensorlife %s
import gc


class Skips:
    def fit(self, batches, period):
        if period >= 0:
            gc.disable()  # warning: tensor-unrestored-mode: a return can skip
        for step, batch in enumerate(batches):
            if period > 0 and step % period == 0:
                gc.collect()
            if batch is None:
                return
        if period >= 0:
            gc.enable()


class LeavesEarlyIfOn:
    def fit(self, batches, period):
        if period >= 0:
            gc.disable()
        for batch in batches:
            print(batch)
        if period < 0:
            return
        gc.enable()


class NeverBack:
    def fit(self, batches):
        gc.disable()  # warning: tensor-unrestored-mode: never back
        for batch in batches:
            print(batch)


class BackElsewhere:
    def fit(self, batches):
        gc.disable()
        for batch in batches:
            print(batch)

    def close(self):
        gc.enable()
