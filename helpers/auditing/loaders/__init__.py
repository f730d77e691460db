"""The audit of a loader. Start reading at ``run``.

``copying`` keeps the user's loader as it was, and ``epochs`` and ``batches`` record what comes out.
Each other module has ``KINDS``, and ``check(run)``, which yields an ``Issue`` for each case. One
whose weight is 0 is no case.
"""
