"""Linear least squares, for terms with no constraints, whose RSS is exactly quadratic.

The columns of X are centered and scaled to C without rounding (`centering`). A triangular T then
makes Z = CT orthonormal under the weights (`basis`), and the estimates, their covariance and the
leverages all follow from T. A large, well-conditioned problem gets T from a Cholesky factor
(`quick`). Any other gets it from a QR, with two-float products (`precise`), which also finds the
aliased columns (`rank`). `least_squares` chooses between the two.
"""
