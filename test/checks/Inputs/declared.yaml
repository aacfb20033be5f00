CheckOptions:
  tensorlife.DeviceOwningTypes: gpu::Image
  tensorlife.GuardTypes: gpu::Frozen
  tensorlife.AllocationFunctions: gpu::acquire
  tensorlife.DeallocationFunctions: gpu::release
  tensorlife.KeepingFunctions: gpu::plot
