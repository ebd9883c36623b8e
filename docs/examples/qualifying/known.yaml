- scenario: service-name-digit
  reason: We turn RelaxedServiceNameValidation on.
